# assets.c takes in the page's files with .incbin, which the compiler's dependency lists miss.
$(call objects,command,report/formats/html/assets.c): $(wildcard report/formats/html/page/*)
