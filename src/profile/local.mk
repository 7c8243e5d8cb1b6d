libgpushim_la_SOURCES += \
	src/profile/collector.c \
	src/profile/collector.h \
	src/profile/cupti.c \
	src/profile/cupti.h \
	src/profile/nvtx.c \
	src/profile/nvtx.h \
	src/profile/ranges.c \
	src/profile/ranges.h \
	src/profile/records.c \
	src/profile/records.h \
	src/profile/symbols.c \
	src/profile/symbols.h
