// SPDX-License-Identifier: MIT
#include "backends/tls.h"

CURLcode tls_set_up(CURL *easy, const struct storage_access *access)
{
	curl_easy_setopt(easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
	if (!access->ca_file)
		return CURLE_OK;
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
