project('mixed', 'c', 'cpp', default_options: ['buildtype=release', 'werror=true'])
libraries = [static_library('smooth', 'smooth.c'), shared_library('square', 'square.cpp')]
executable('mixed', 'main.c', c_args: '-DWITH_SQUARE', link_with: libraries)
