# Builds each kernel here as a program that reads and writes raw arrays. Run one for its usage.
HIPCXX ?= ../../build/bin/narrowfp-hipcc
CXXFLAGS ?= -O2 -g -Wall -Wextra
OUT ?= ../../build/examples/kernels

all: $(patsubst %.hip,$(OUT)/%,$(wildcard *.hip))

$(OUT)/%: %.hip example.h
	@mkdir -p $(OUT)
	$(HIPCXX) $(CXXFLAGS) $< -o $@

.PHONY: all
