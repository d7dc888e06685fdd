/* [REGISTRY/]REPOSITORY[:TAG][@DIGEST], read as Docker reads it. */
#pragma once

#include "base/error.h"

#define DOCKER_HUB "docker.io"

typedef struct {
    const char *registry, *repository;
    const char *tag, *digest; /* either may be NULL */
} ImageName;

bool image_name_parse(const char *text, ImageName *name, Error *err);
/* With its registry, which podman needs. */
const char *image_name_text(ImageName name);
/* The same image by its digest alone, where it has one. */
const char *image_without_tag(const char *text);
/* Docker lets a registry on this machine do without TLS. */
bool image_is_on_loopback(const char *text);
