# SPDX-License-Identifier: MIT
"""Opens a file by a system call at each offset within a page, as Go does and as a static C program does."""
import ctypes
import mmap
import os
import sys

# mov eax, SYS_openat; syscall; ret
OPENAT = bytes.fromhex("b801010000 0f05 c3")
AT_FDCWD = -100
WAYS = [(AT_FDCWD, os.O_RDONLY | os.O_CLOEXEC), (AT_FDCWD & 0xffffffff, os.O_RDONLY)]

pages = mmap.mmap(-1, 2 * mmap.PAGESIZE, prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
start = ctypes.addressof(ctypes.c_char.from_buffer(pages))
function = ctypes.CFUNCTYPE(ctypes.c_long, ctypes.c_long, ctypes.c_char_p, ctypes.c_long)
results = []
for offset in range(mmap.PAGESIZE):
    pages[offset:offset + len(OPENAT)] = OPENAT
    results += [function(start + offset)(dirfd, os.fsencode(sys.argv[1]), flags) for dirfd, flags in WAYS]
print(f"{results.count(-13)} refused, {sum(result >= 0 for result in results)} opened")
