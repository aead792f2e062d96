# make [install | installcheck | dist] [PG_CONFIG=...] [DESTDIR=...] [PG_CXXFLAGS=...] [LTO=]
# To build outside the tree: make -f /path/to/this/Makefile

source_dir := $(patsubst %/,%,$(dir $(firstword $(MAKEFILE_LIST))))
stems = $(sort $(basename $(notdir $(wildcard $(source_dir)/$(1)))))

EXTENSION = merge_history
EXTVERSION := $(shell sed -n "s/^default_version *= *'\(.*\)'/\1/p" $(source_dir)/$(EXTENSION).control)
DATA = $(addsuffix .sql,$(call stems,$(EXTENSION)--*.sql))

MODULE_big = merge_history
OBJS := $(patsubst $(source_dir)/%.cpp,%.o,$(sort $(wildcard $(source_dir)/src/*/*.cpp $(source_dir)/src/*/*/*.cpp)))

REGRESS = $(call stems,sql/*.sql)
REGRESS_OPTS = --load-extension=$(EXTENSION) --encoding=UTF8
ISOLATION = $(call stems,test/isolation/specs/*.spec)
ISOLATION_OPTS = $(REGRESS_OPTS) --inputdir=$(source_dir)/test/isolation

# The backend's headers count as system headers, so that warnings are about our code alone.
override PG_CPPFLAGS += -I$(source_dir)/src -isystem $(shell $(PG_CONFIG) --includedir-server) \
	-idirafter $(source_dir)/compat -MMD -MP
LTO = -flto=auto
# ereport(ERROR) is a longjmp, so nothing may rely on unwinding.
override PG_CXXFLAGS := -std=c++23 -fno-exceptions -fno-rtti -fvisibility=hidden -fvisibility-inlines-hidden \
	$(LTO) $(PG_CXXFLAGS)
SHLIB_LINK = -lcrypto
EXTRA_CLEAN = $(OBJS:.o=.d) precompiled.h precompiled.h.gch precompiled.h.d

# JIT bitcode would need a matching clang, and no function here gains from being inlined into a query.
override with_llvm = no
override srcdir := $(source_dir)

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
ifeq ($(wildcard $(PGXS)),)
$(error $(PG_CONFIG) leads to no PGXS: install PostgreSQL's server development files, or set PG_CONFIG)
endif
include $(PGXS)

# PGXS names the compiler that built the server, which a binary distribution need not ship.
ifeq ($(shell command -v $(firstword $(CXX))),)
CXX = g++
endif
COMPILER = $(CXX) $(CXXFLAGS)

# Look up only sources in the tree: objects left there may be for another PostgreSQL version.
override VPATH :=
vpath %.cpp $(source_dir)
vpath %.control $(source_dir)

# Every source needs the backend's headers, and parsing them once halves the build. g++ warns of a #pragma once in the
# file that it is given, so it gets another one.
precompiled.h.gch: $(source_dir)/Makefile
	echo '#include "base/backend.h"' >precompiled.h
	$(COMPILE.cc) -x c++-header -o $@ precompiled.h

$(OBJS): %.o: %.cpp precompiled.h.gch
	@mkdir -p $(@D)
	$(COMPILE.cc) -include precompiled.h -o $@ $<

-include $(OBJS:.o=.d) precompiled.h.d

# The archive for PGXN, from the last commit.
.PHONY: dist
dist:
	git -C $(source_dir) archive --format=zip --prefix=$(EXTENSION)-$(EXTVERSION)/ \
		--output=$(CURDIR)/$(EXTENSION)-$(EXTVERSION).zip HEAD
