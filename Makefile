PREFIX ?= /usr/local
CFLAGS ?= -O2 -g

LIBRARIES := yaml-0.1 jansson libcrypto
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -Isrc $(shell pkg-config --silence-errors --cflags $(LIBRARIES))
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
# Expanded late, so that `make setup test` works on a machine that has no pkg-config yet.
LDLIBS = $$(pkg-config --libs $(LIBRARIES))

SOURCES := $(sort $(wildcard src/*/*.c))
UNIT_TESTS := $(sort $(wildcard tests/unit/*.c))
EMBEDDED := $(sort $(wildcard src/catalog/data/*.yaml recipes/*.yaml recipes/*.lock \
                              templates/*.in templates/*/*.in templates/steps/*.sh templates/steps/*.py))
objects = $(patsubst %.c,build/$1/%.o,$2 build/embedded.c)

.PHONY: all setup test lint format quickstart e2e gpu-kit presets install clean
.DELETE_ON_ERROR:

all: build/dsrecipe

build/dsrecipe: $(call objects,release,src/main.c $(SOURCES))
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

build/sanitized/dsrecipe: $(call objects,sanitized,src/main.c $(SOURCES))
	$(CC) $(SANITIZE) -o $@ $^ $(LDLIBS)

build/sanitized/unit: $(call objects,sanitized,$(UNIT_TESTS) $(SOURCES))
	$(CC) $(SANITIZE) -o $@ $^ $(LDLIBS) -lcmocka

# Where `setup` is among the goals, it comes first even under -j.
AFTER_SETUP := $(filter setup,$(MAKECMDGOALS))

build/release/%.o: %.c | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

build/sanitized/%.o: %.c | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZE) -MMD -MP -c -o $@ $<

# The folders are listed so that removing a file counts as a change.
build/embedded.c: src/base/embed.sh $(EMBEDDED) $(sort $(dir $(EMBEDDED)))
	@mkdir -p $(@D)
	@sh $< $(EMBEDDED) >$@

-include $(wildcard build/*/src/*.d build/*/src/*/*.d build/*/tests/*/*.d)

install: build/dsrecipe
	install -D -m 755 $< "$(DESTDIR)$(PREFIX)/bin/dsrecipe"

clean:
	rm -rf build
