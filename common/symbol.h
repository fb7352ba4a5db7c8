// SPDX-License-Identifier: MIT
// Finds functions among the objects that the program was started with. dlsym locks and allocates,
// so it could only be used ahead of need, for every hook at every start. These do neither.
#ifndef BELAY_SYMBOL_H
#define BELAY_SYMBOL_H

typedef void (*any_function)(void);

// As dlsym(RTLD_NEXT): the first definition after the object that holds this code, or NULL.
any_function symbol_next(const char *name);
// libc's own definition, whatever has been preloaded in front of it, or NULL.
any_function symbol_in_libc(const char *name);
// The name by which the object that holds this code was loaded, or NULL.
const char *symbol_own_file(void);

#endif
