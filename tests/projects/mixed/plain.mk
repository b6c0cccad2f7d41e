CFLAGS = -O2 -Wall -Werror -MD -DWITH_SQUARE
CXXFLAGS = -O2 -Wall -Werror -fPIC

mixed: main.o libsmooth.a libsquare.so
	$(CC) main.o -L. -lsmooth -lsquare -Wl,-rpath,'$$ORIGIN' -o $@

libsmooth.a: smooth.o
	$(AR) rcs $@ $^

libsquare.so: square.o
	$(CXX) -shared $^ -o $@
