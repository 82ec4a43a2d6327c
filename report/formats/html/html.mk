# page.c takes in the page's files with .incbin, which the compiler's dependency lists miss.
$(call objects,command,report/formats/html/page.c): $(wildcard report/formats/html/page/*)
