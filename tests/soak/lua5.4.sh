#!/bin/sh
# Lua's release has no tests, so the interpreter works through its library.
set -eu
rm src/luac.c
echo '#define DEB_HOST_MULTIARCH ""' >src/lua5.4-deb-multiarch.h
$CC -O2 -DLUA_USE_POSIX src/*.c -lm -o src/lua
src/lua -e '
local list, text = {}, {}
for i = 1, 200000 do list[i] = i * 7919 % 10007 end
table.sort(list)
for i = 1, #list, 97 do text[#text + 1] = string.pack(">I2", list[i]):rep(3):reverse():upper() end
local sum = 0
for byte in table.concat(text):gmatch(".") do sum = sum * 31 + byte:byte() end
print(sum, #string.dump(load("return " .. ("1 + "):rep(150) .. "x")), utf8.len(utf8.char(table.unpack(list, 1, 5000))))'
