#include "base/http.h"

#include <curl/curl.h>
#include <dlfcn.h>

#include "base/caps.h"
#include "base/process.h"

enum { TIMEOUT_SECONDS = 120, MOST_REDIRECTS = 10 };

/* libcurl is loaded on first use: it brings thirty libraries, which take longer to load than a whole solve. */
static struct {
    CURL *(*init)(void);
    CURLcode (*set)(CURL *, CURLoption, ...);
    CURLcode (*perform)(CURL *);
    void (*cleanup)(CURL *);
} curl;

static bool load_curl(Error *err)
{
    void *library = dlopen("libcurl.so.4", RTLD_NOW);
    if (!library)
        return fail(err, "libcurl is needed and was not found; install it with: sudo apt-get install libcurl4");
    curl.init = dlsym(library, "curl_easy_init");
    curl.set = dlsym(library, "curl_easy_setopt");
    curl.perform = dlsym(library, "curl_easy_perform");
    curl.cleanup = dlsym(library, "curl_easy_cleanup");
    return true;
}

static size_t receive(char *bytes, size_t size, size_t count, void *context)
{
    Buffer *body = context;
    buffer_append(body, bytes, size * count);
    return body->len > MAX_PAGE_BYTES ? 0 : size * count;
}

static int is_interrupted(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send, curl_off_t sent)
{
    (void)context, (void)to_get, (void)got, (void)to_send, (void)sent;
    return process_caught_signal();
}

static bool download(const char *url, Buffer *body, Error *err)
{
    char cause[CURL_ERROR_SIZE] = "libcurl gave no reason";
    CURL *handle = curl.init();
    curl.set(handle, CURLOPT_URL, url);
    curl.set(handle, CURLOPT_ERRORBUFFER, cause);
    curl.set(handle, CURLOPT_FAILONERROR, 1L);
    curl.set(handle, CURLOPT_FOLLOWLOCATION, 1L);
    curl.set(handle, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    curl.set(handle, CURLOPT_TIMEOUT, (long)TIMEOUT_SECONDS);
    curl.set(handle, CURLOPT_ACCEPT_ENCODING, "");
    curl.set(handle, CURLOPT_WRITEFUNCTION, receive);
    curl.set(handle, CURLOPT_WRITEDATA, body);
    curl.set(handle, CURLOPT_XFERINFOFUNCTION, is_interrupted);
    curl.set(handle, CURLOPT_NOPROGRESS, 0L);
    if (setting("SSL_CERT_FILE"))
        curl.set(handle, CURLOPT_CAINFO, setting("SSL_CERT_FILE"));
    CURLcode result = curl.perform(handle);
    curl.cleanup(handle);
    if (body->len > MAX_PAGE_BYTES)
        return fail(err, "%s is over the limit of %d MiB", without_credentials(url), MAX_PAGE_BYTES >> 20);
    return result == CURLE_OK || fail(err, "can't get %s: %s", without_credentials(url), cause);
}

const char *http_get(const char *url, size_t *size, Error *err)
{
    Buffer body = {0};
    if (!load_curl(err) || !download(url, &body, err))
        return NULL;
    if (size)
        *size = body.len;
    return buffer_text(&body);
}
