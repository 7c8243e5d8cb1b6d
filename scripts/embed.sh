#!/bin/sh
# Prints C that holds each file as a string: page/style.css becomes page_style_css.
set -eu
echo '#include "cli/output/emit.h"'
for file; do
    echo "const char page_$(basename "$file" | tr . _)[] = {"
    od -An -v -tx1 "$file" | sed "s/ \(..\)/'\\\\x\1',/g"
    echo '0};'
done
