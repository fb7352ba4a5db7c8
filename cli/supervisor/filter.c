// SPDX-License-Identifier: MIT
#include "cli/supervisor/filter.h"

#include "cli/supervisor/libc-sites.h"
#include "common/in-child.h"
#include "common/macros.h"
#include "common/sys.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <seccomp.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

// Linux 5.7, which can let a trapped call go on.
#define NEEDED_API_LEVEL 6
#define MARK_ARGUMENT 5
#define MARK_OFFSET LOW_WORD(args[MARK_ARGUMENT])
#define X32_CALL 0x40000000U
// From this call of Linux 5.1 on, each has the same number in 32-bit and 64-bit programs.
#define FIRST_COMMON_CALL SYS_pidfd_send_signal

#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif

static int add_architectures(scmp_filter_ctx filter)
{
	switch (seccomp_arch_native()) {
	case SCMP_ARCH_X86_64:
		return seccomp_arch_add(filter, SCMP_ARCH_X86) ||
		       seccomp_arch_add(filter, SCMP_ARCH_X32);
	case SCMP_ARCH_AARCH64:
		return seccomp_arch_add(filter, SCMP_ARCH_ARM);
	case SCMP_ARCH_S390X:
		return seccomp_arch_add(filter, SCMP_ARCH_S390);
	default:
		return 0;
	}
}

static int add_trap(scmp_filter_ctx filter, const struct syscall_form *form,
		    enum filter_traps traps)
{
	static const unsigned changing[] = { O_WRONLY, O_RDWR, O_TRUNC, O_CREAT };
	const struct scmp_arg_cmp unmarked = SCMP_CMP(MARK_ARGUMENT, SCMP_CMP_NE, SYS_MARK_KEPT, 0);
	int number = seccomp_syscall_resolve_name(form->name), failed = 0;

	if (form->style == STYLE_ALLOCATE)
		return seccomp_rule_add(filter, SCMP_ACT_NOTIFY, number, 2, unmarked,
					SCMP_CMP(1, SCMP_CMP_GT, FALLOC_FL_KEEP_SIZE, 0));
	if (form->kind != CALL_OPEN || !form->flags)
		return seccomp_rule_add(filter, SCMP_ACT_NOTIFY, number, 1, unmarked);
	if (traps & TRAP_READS)
		return seccomp_rule_add(
			filter, SCMP_ACT_NOTIFY, number, 2, unmarked,
			SCMP_CMP(form->flags - 1U, SCMP_CMP_MASKED_EQ, O_PATH | O_DIRECTORY, 0));
	for (size_t i = 0; i < COUNT_OF(changing) && !failed; i++)
		failed =
			seccomp_rule_add(filter, SCMP_ACT_NOTIFY, number, 2, unmarked,
					 SCMP_CMP(form->flags - 1U, SCMP_CMP_MASKED_EQ,
						  changing[i] | O_PATH | O_DIRECTORY, changing[i]));
	return failed;
}

static int add_rules(scmp_filter_ctx filter, enum filter_traps traps)
{
	// A ring's requests never pass a filter. Programs take ENOSYS for an older kernel.
	int failed =
		add_architectures(filter) ||
		seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(io_uring_setup), 0) ||
		seccomp_rule_add(filter, SCMP_ACT_ERRNO(SYS_PROBE_ERRNO), SCMP_SYS(faccessat), 1,
				 SCMP_CMP(MARK_ARGUMENT, SCMP_CMP_EQ, SYS_MARK_PROBE, 0));

	for (const struct syscall_form *form = syscall_forms; *form->name && !failed; form++)
		failed = form->number < FIRST_COMMON_CALL && add_trap(filter, form, traps);
	return failed;
}

static void append(struct sock_fprog *program, const struct sock_filter *code, size_t count)
{
	memcpy(program->filter + program->len, code, count * sizeof(*code));
	program->len += count;
}

// libseccomp cannot trap a call that is newer than itself, so these go ahead of its program. That
// includes every openat2, which keeps its flags in memory, where a filter cannot look.
static void add_common_trap(struct sock_fprog *program, long number)
{
	const struct sock_filter trap[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_STMT(BPF_ALU | BPF_AND | BPF_K, ~X32_CALL),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)number, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, MARK_OFFSET),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_MARK_KEPT, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
	};

	append(program, trap, COUNT_OF(trap));
}

// Traps a call of 64-bit programs that carries neither `mark` nor SYS_MARK_KEPT.
static void add_native_trap(struct sock_fprog *program, long number, enum sys_mark mark)
{
	const struct sock_filter trap[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, seccomp_arch_native(), 0, 6),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)number, 0, 4),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, MARK_OFFSET),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_MARK_KEPT, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, mark, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
	};

	append(program, trap, COUNT_OF(trap));
}

// Lets a call through that has the very registers of one of libc's own, apart from the path and the
// page. A program that is not position-independent lies below 4 GiB, where no library does.
static void spare_libc_read(struct sock_fprog *program, const struct libc_site *site)
{
	const struct sock_filter spare[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 12),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, LOW_WORD(args[0])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)AT_FDCWD, 0, 10),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, HIGH_WORD(args[0])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, site->extends_sign ? UINT32_MAX : 0, 0, 8),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, LOW_WORD(args[2])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, O_RDONLY | O_CLOEXEC, 0, 6),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, HIGH_WORD(instruction_pointer)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 4, 0),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, LOW_WORD(instruction_pointer)),
		BPF_STMT(BPF_ALU | BPF_AND | BPF_K, LIBC_SITE_MASK),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, site->address & LIBC_SITE_MASK, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	append(program, spare, COUNT_OF(spare));
}

static void spare_libc_reads(struct sock_fprog *program)
{
	struct libc_site sites[LIBC_SITE_COUNT];

	libc_sites_find(sites);
	for (size_t i = 0; i < COUNT_OF(sites); i++)
		if (sites[i].address)
			spare_libc_read(program, &sites[i]);
}

// libseccomp 2.5 cannot ask for WAIT_KILLABLE_RECV, so it only compiles.
static int compile(struct sock_fprog *program, enum filter_traps traps)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	int fd = memfd_create("filter", MFD_CLOEXEC);
	ssize_t size = -1;

	for (const struct syscall_form *form = syscall_forms; *form->name; form++)
		if (form->number >= FIRST_COMMON_CALL)
			add_common_trap(program, form->number);
	if (traps & TRAP_READS)
		spare_libc_reads(program);
	if (traps & TRAP_CONNECTS)
		add_native_trap(program, SYS_connect, SYS_MARK_KEPT);
	if (traps & TRAP_LISTINGS)
		add_native_trap(program, SYS_getdents64, SYS_MARK_LIST);
	errno = EINVAL;
	if (filter && fd >= 0 && add_rules(filter, traps) == 0 &&
	    seccomp_export_bpf(filter, fd) == 0)
		size = pread(fd, program->filter + program->len,
			     (BPF_MAXINSNS - program->len) * sizeof(*program->filter), 0);
	if (size > 0)
		program->len += (size_t)size / sizeof(*program->filter);
	sys_close(fd);
	seccomp_release(filter);
	return size > 0 ? 0 : -1;
}

static int install(const struct sock_fprog *program)
{
	const long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
	// Before Linux 5.19 any signal ends the wait for the supervisor.
	long listener = SYS(seccomp, SECCOMP_SET_MODE_FILTER,
			    flags | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, (long)program);

	if (listener < 0 && errno == EINVAL)
		listener = SYS(seccomp, SECCOMP_SET_MODE_FILTER, flags, (long)program);
	return (int)listener;
}

static int install_without_privileges(const struct sock_fprog *program)
{
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ? -1 : install(program);
}

// Giving up set-user-ID programs is for good, and only then does the kernel say whether it has a
// listener to give: a container's manager may hold the only one.
static int probe_listener(void *unused)
{
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);

	(void)unused;
	return install_without_privileges(&(struct sock_fprog){ 1, &allow }) < 0 ? errno : 0;
}

int filter_load(enum filter_traps traps)
{
	static struct sock_filter instructions[BPF_MAXINSNS];
	struct sock_fprog program = { .filter = instructions };
	int listener;

	if (seccomp_api_get() < NEEDED_API_LEVEL) {
		errno = ENOSYS;
		return -1;
	}
	if (compile(&program, traps) < 0)
		return -1;
	// Root need not give up set-user-ID programs.
	listener = install(&program);
	if (listener < 0 && errno == EACCES && in_child(probe_listener, NULL) == 0)
		listener = install_without_privileges(&program);
	return listener;
}

bool filter_is_native(const struct seccomp_data *data, long number)
{
	return data->nr == number && data->arch == seccomp_arch_native();
}

const struct syscall_form *filter_form_of(const struct seccomp_data *data)
{
	long number = (uint32_t)data->nr & ~X32_CALL;
	uint32_t architecture = number != data->nr ? SCMP_ARCH_X32 : data->arch;

	if (architecture == seccomp_arch_native() || number >= FIRST_COMMON_CALL)
		return syscall_form_of(number);
	for (const struct syscall_form *form = syscall_forms; *form->name; form++)
		if (seccomp_syscall_resolve_name_arch(architecture, form->name) == data->nr)
			return form;
	return NULL;
}

void filter_arguments(const struct seccomp_data *data, long args[6])
{
	for (size_t i = 0; i < 6; i++)
		args[i] = data->arch & __AUDIT_ARCH_64BIT ? (long)data->args[i]
							  : (long)(uint32_t)data->args[i];
}
