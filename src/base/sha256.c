#include "base/sha256.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

static const char *as_hex(const unsigned char digest[SHA256_DIGEST_LENGTH])
{
    Buffer hex = {0};
    for (size_t i = 0; i < SHA256_DIGEST_LENGTH; i++)
        buffer_printf(&hex, "%02x", digest[i]);
    return buffer_text(&hex);
}

const char *sha256_hex(const char *text)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    /* Only a lack of memory, or a broken OpenSSL configuration, makes it fail. */
    if (!SHA256((const unsigned char *)text, strlen(text), digest))
        abort();
    return as_hex(digest);
}

static void context_free(EVP_MD_CTX **context)
{
    EVP_MD_CTX_free(*context);
}

const char *sha256_of_file(const char *path, Error *err)
{
    __attribute__((cleanup(context_free))) EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool is_sound = context && EVP_DigestInit_ex(context, EVP_sha256(), NULL);
    SCOPED_FD fd = open(path, O_RDONLY | O_CLOEXEC);
    unsigned char chunk[1 << 16], digest[SHA256_DIGEST_LENGTH];
    ssize_t got = -1;
    while (fd >= 0 && (got = read(fd, chunk, sizeof chunk)) > 0)
        is_sound = is_sound && EVP_DigestUpdate(context, chunk, (size_t)got);
    if (got < 0)
        return or_null(fail_errno(err, "can't read %s", path));
    if (!is_sound || !EVP_DigestFinal_ex(context, digest, NULL))
        return or_null(fail(err, "OpenSSL can't compute the SHA-256 of %s", path));
    return as_hex(digest);
}

bool is_sha256(const char *text)
{
    return strlen(text) == 64 && made_of(text, DIGITS "abcdef");
}

bool file_has_sha256(const char *path, const char *sha256)
{
    return same(sha256_of_file(path, &(Error){0}), sha256);
}

const char *sha256_in_digest(const char *digest)
{
    return digest && starts_with(digest, "sha256:") && is_sha256(digest + strlen("sha256:"))
               ? digest + strlen("sha256:")
               : NULL;
}
