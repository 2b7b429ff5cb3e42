# `make lint` checks the whole tree; `make lint-c FILES='a.c a.h'` checks some C files, and `make format` mends layout.

LINT_PACKAGES := clang-format clang-tidy cppcheck shellcheck mypy libcmocka-dev librocksdb-dev libbloom-dev
SOURCE_DIRS := base store blocklist milter tools bench tests examples scripts debian .ci

FILES ?= $(call find,$(SOURCE_DIRS),*.[ch])
PYTHON_FILES = $(call find,$(SOURCE_DIRS),*.py)
SHELL_FILES = $(shell grep -rlIE '^\#!(/usr)?/bin/(env )?(ba)?sh' $(wildcard $(SOURCE_DIRS)))

.PHONY: lint lint-c lint-layout lint-cppcheck lint-includes lint-python lint-shell format

lint:
	@scripts/need-packages $(BUILD_PACKAGES) $(LINT_PACKAGES)
	@$(SUBMAKE) -O lint-includes lint-shell lint-python lint-c

lint-c: lint-layout lint-cppcheck $(patsubst %.c,build/lint/%.tidy,$(filter %.c,$(FILES)))

lint-layout:
	@clang-format --dry-run -Werror $(FILES)

# cppcheck does not read system headers, and cannot parse a loop whose macro it does not know.
CPPCHECK_MACROS := -D'STAILQ_HEAD(n,t)=struct queue_head'  -DLIBMILTER_SELECTS=0  -D'json_array_foreach(a,i,v)=while(json_array_next(a,&i,&v))' \
	-D'json_object_foreach(o,k,v)=while(json_object_next(o,&k,&v))'

lint-cppcheck:
	@cppcheck --quiet --error-exitcode=1 --enable=warning,performance,portability --inline-suppr --std=c11 \
		-D_GNU_SOURCE -D__x86_64__ $(CPPCHECK_MACROS) -I. $(filter %.c,$(FILES))

build/lint/%.tidy: %.c .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(SOURCE_FLAGS) $(WARNINGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@$(CC) $(SOURCE_FLAGS) -MM -MP -MT $@ -MF $@.d $<
	@touch $@

lint-includes:
	@scripts/check-includes

lint-python:
	@$$(scripts/need-program ruff) check --quiet --no-cache $(PYTHON_FILES)
	@$(PYTHON) -m mypy --no-error-summary $(filter-out tests/%,$(PYTHON_FILES))

lint-shell:
	@shellcheck -x $(SHELL_FILES)

format:
	@clang-format -i $(filter %.c %.h,$(FILES))

-include $(call find,build/lint,*.d)
