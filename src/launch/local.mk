libgpushim_la_SOURCES += \
	src/launch/chain.c \
	src/launch/chain.h \
	src/launch/driver.h \
	src/launch/launch.c \
	src/launch/launch.h \
	src/launch/name.c \
	src/launch/name.h \
	src/launch/turn.c \
	src/launch/turn.h
