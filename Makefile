# Everything is built under build/. VARIANT=asan, tsan or fuzz builds the same sources with sanitizers, in a folder of
# that name. The targets for tests, benchmarks and packaging are in mk/.

VARIANT ?=
OUT := build$(if $(VARIANT),/$(VARIANT))
JOBS := $(shell nproc)

CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
LDFLAGS ?= -Wl,-z,relro,-z,now
PKG_CONFIG ?= pkg-config

# libmilter, libunistring and bzip2 have no pkg-config file everywhere. --as-needed leaves each program only what it calls.
LIBRARIES := libcrypto libxxhash libidn2 libpsl libarchive libcurl jansson libevent libevent_pthreads \
	libsystemd hiredis zlib liblzma libzstd yajl expat libpcre2-8 libmicrohttpd libcares
BUILD_PACKAGES := build-essential pkg-config libmilter-dev libevent-dev libssl-dev libxxhash-dev libidn2-dev \
	libunistring-dev libpsl-dev libarchive-dev libcurl4-openssl-dev libjansson-dev libsystemd-dev \
	libhiredis-dev zlib1g-dev liblzma-dev libzstd-dev libbz2-dev libyajl-dev libexpat1-dev \
	libpcre2-dev libmicrohttpd-dev libc-ares-dev

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wvla -Wstrict-prototypes -Wmissing-prototypes -Wundef \
	-Wno-unused-parameter -Wno-missing-field-initializers $(if $(WERROR),-Werror)
SOURCE_FLAGS := -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. -pthread
LIBS = -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) $(LIBMILTER) -lunistring -lbz2 -lresolv -lm -pthread
LIBMILTER ?= -lmilter

# rediss:// works where hiredis comes with TLS.
ifeq ($(shell $(PKG_CONFIG) --exists hiredis_ssl && echo yes),yes)
LIBRARIES += hiredis_ssl libssl
SOURCE_FLAGS += -DHAVE_HIREDIS_TLS
endif

SANITIZE_asan := -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZE_tsan := -fsanitize=thread
SANITIZE_fuzz := $(SANITIZE_asan) -fsanitize=fuzzer-no-link
SANITIZE := $(if $(SANITIZE_$(VARIANT)),$(SANITIZE_$(VARIANT)) -O1 -g1 -fno-omit-frame-pointer -U_FORTIFY_SOURCE)

COMPILE = $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(SANITIZE) $(EXTRA_CFLAGS)
LINK = $(if $(V),,@echo "  LD $@";) $(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(EXTRA_LIBS) $(LIBS)
ARCHIVE = @rm -f $@ && $(AR) qcs $@ $^
SUBMAKE = $(MAKE) --no-print-directory -j$(JOBS)

find = $(sort $(shell find $(1) -name '$(2)' 2>/dev/null))
objects = $(patsubst %.c,$(OUT)/obj/%.o,$(1))

# One archive of everything but the programs' main files, from which each program and test takes what it calls.
LIBRARY := $(OUT)/libbloomgate.a
OVERRIDES := milter/mail/overrides.c
LIBRARY_SOURCES := $(filter-out %/main.c $(OVERRIDES),$(call find,base store blocklist milter tools,*.c))
PROGRAMS := $(OUT)/bloomgate $(OUT)/bloomgate-milter

.PHONY: all clean build-packages demo
.SECONDARY:
.DELETE_ON_ERROR:

all: $(PROGRAMS)

$(OUT)/bloomgate: $(call objects,tools/cli/main.c) $(LIBRARY)
	$(LINK)

$(OUT)/bloomgate-milter: $(call objects,milter/main.c $(OVERRIDES)) $(LIBRARY)
	$(LINK)

$(LIBRARY): $(call objects,$(LIBRARY_SOURCES))
	$(ARCHIVE)

$(OUT)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(if $(V),,@echo "  CC $@";) $(COMPILE) -MMD -MP -c -o $@ $<

# Whether libmilter was built to use select(), which cannot take every descriptor.
LIBMILTER_SELECTS = $(if $(shell nm -Du $$($(CC) -print-file-name=libmilter.so) 2>/dev/null | grep -w poll),0,1)
$(call objects,$(OVERRIDES)) build/lint/$(OVERRIDES:.c=.tidy): SOURCE_FLAGS += -DLIBMILTER_SELECTS=$(LIBMILTER_SELECTS)

# Shows a sender refused and another accepted, with no MTA and no root. LIST=FILE loads your own list.
LIST ?= examples/demo-list.txt
demo: build-packages
	@$(SUBMAKE) all
	@scripts/demo '$(LIST)'

build-packages:
	@scripts/need-packages $(BUILD_PACKAGES)

clean:
	rm -rf build

include $(sort $(wildcard mk/*.mk))
-include $(call find,$(OUT)/obj,*.d)
