// SPDX-License-Identifier: MIT
#include "backends/tls.h"

#include "common/text.h"

#include <openssl/ssl.h>
#include <pthread.h>

static X509_STORE *system_store;

// libcurl reads the system's certificates anew for each handle, which takes longer than a
// handshake, and a transfer has many handles. So they share one store.
static void load_system_store(void)
{
#if LIBCURL_VERSION_NUM >= 0x075400 // the first to tell where they are
	const char *library = curl_version_info(CURLVERSION_NOW)->ssl_version;
	CURL *easy = library && text_starts_with(library, "OpenSSL/") ? curl_easy_init() : NULL;
	char *file = NULL, *directory = NULL;
	X509_STORE *store = X509_STORE_new();

	if (easy && store && curl_easy_getinfo(easy, CURLINFO_CAINFO, &file) == CURLE_OK &&
	    curl_easy_getinfo(easy, CURLINFO_CAPATH, &directory) == CURLE_OK &&
	    X509_STORE_load_locations(store, file, directory)) {
		X509_STORE_set_flags(store, X509_V_FLAG_TRUSTED_FIRST | X509_V_FLAG_PARTIAL_CHAIN);
		system_store = store;
	} else {
		X509_STORE_free(store);
	}
	curl_easy_cleanup(easy);
#endif
}

static CURLcode use_system_store(CURL *easy, void *context, void *unused)
{
	(void)easy, (void)unused;
	SSL_CTX_set1_cert_store(context, system_store);
	return CURLE_OK;
}

CURLcode tls_set_up(CURL *easy, const struct storage_access *access, bool secure)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	curl_easy_setopt(easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
	if (!access->ca_file) {
		if (!secure || pthread_once(&once, load_system_store) != 0 || !system_store)
			return CURLE_OK;
		curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, use_system_store);
	}
	curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
	return curl_easy_setopt(easy, CURLOPT_CAINFO, access->ca_file);
}

bool tls_explain(CURLcode code, const char *host, const char *cause, struct fault *fault)
{
	if (code == CURLE_PEER_FAILED_VERIFICATION)
		fault_set(fault, FAULT_TLS,
			  "the certificate of %s is not trusted (%s); "
			  "if it is a private one, set ca_file",
			  host, cause);
	else if (code == CURLE_SSL_CACERT_BADFILE)
		fault_set(fault, FAULT_TLS, "%s; check ca_file", cause);
	else
		return false;
	return true;
}
