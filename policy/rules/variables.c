// SPDX-License-Identifier: MIT
#include "policy/rules/variables.h"

#include "common/macros.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#define NAME_SIZE 256

// clang-format off
// belay.ini(5) lists these.
static const char *const harmless[] = {
	"COLUMNS", "CUBLAS_WORKSPACE_CONFIG", "CUDA_DEVICE_ORDER", "CUDA_LAUNCH_BLOCKING",
	"CUDA_VISIBLE_DEVICES", "HF_DATASETS_OFFLINE", "HF_HUB_OFFLINE", "HIP_VISIBLE_DEVICES", "LANG",
	"LC_ALL", "MKL_NUM_THREADS", "NCCL_DEBUG", "NO_COLOR", "NUMEXPR_NUM_THREADS", "OMP_NUM_THREADS",
	"OPENBLAS_NUM_THREADS", "PYTHONDONTWRITEBYTECODE", "PYTHONFAULTHANDLER", "PYTHONHASHSEED",
	"PYTHONUNBUFFERED", "PYTORCH_CUDA_ALLOC_CONF", "ROCR_VISIBLE_DEVICES", "RUST_BACKTRACE", "TERM",
	"TF_CPP_MIN_LOG_LEVEL", "TOKENIZERS_PARALLELISM", "TQDM_DISABLE", "TRANSFORMERS_OFFLINE", "TZ",
};

static const char *const loading_code[] = {
	// The loader and libc
	"LD_*", "DYLD_*", "*PRELOAD", "*LIBRARY_PATH", "*PLUGIN*", "GCONV_PATH", "GLIBC_TUNABLES",
	// Shells
	"PATH", "HOME", "XDG_CONFIG_*", "BASH*", "CDPATH", "ENV", "IFS", "PROMPT_COMMAND", "PS4",
	"SHELL*", "ZDOTDIR", "belay_*",
	// Interpreters
	"PYTHONBREAKPOINT", "PYTHONHOME", "PYTHONINSPECT", "PYTHONPATH", "PYTHONPLATLIBDIR",
	"PYTHONPYCACHEPREFIX", "PYTHONSTARTUP", "PYTHONUSERBASE", "PYTHONWARNINGS", "PERL5*", "PERLLIB",
	"RUBYLIB", "RUBYOPT", "GEM_*", "NODE_OPTIONS", "NODE_PATH", "CLASSPATH", "*JAVA*_OPTIONS",
	"LUA_*", "R_ENVIRON*", "R_LIBS*", "R_PROFILE*", "JULIA_*_PATH",
	// Programs that run what a variable names
	"GIT_CONFIG*", "GIT_DIR", "GIT_EXEC_PATH", "GIT_EXTERNAL_DIFF", "GIT_PROXY_COMMAND", "GIT_SSH*",
	"GIT_TEMPLATE_DIR", "*ASKPASS", "*EDITOR", "*PAGER", "BROWSER", "VISUAL", "LESS*", "CC", "CXX",
	"MAKEFILES", "MAKEFLAGS", "CUDA_INJECTION*", "OPENSSL_*", "RSYNC_RSH", "TAR_OPTIONS",
};
// clang-format on

static bool is_listed(const char *variable, const char *const *patterns, size_t count)
{
	char name[NAME_SIZE];

	if (snprintf(name, sizeof(name), "%.*s", (int)strcspn(variable, "="), variable) >=
	    NAME_SIZE)
		return false;
	for (size_t i = 0; i < count; i++)
		if (fnmatch(patterns[i], name, 0) == 0)
			return true;
	return false;
}

bool variable_loads_code(const char *variable)
{
	return is_listed(variable, loading_code, COUNT_OF(loading_code));
}

bool variable_is_allowed(const struct config_host *host, const char *variable)
{
	return is_listed(variable, harmless, COUNT_OF(harmless)) ||
	       is_listed(variable, (const char *const *)host->variables.items,
			 host->variables.count);
}
