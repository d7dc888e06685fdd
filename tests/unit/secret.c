#include "unit.h"

#include "base/arena.h"
#include "base/secret.h"

static const char *noise(const char *alphabet, size_t length)
{
    char *text = arena_alloc(length + 1);
    for (size_t i = 0; i < length; i++)
        text[i] = alphabet[random_below(strlen(alphabet))];
    return text;
}

static const char *found_in(const char *text)
{
    return secret_find(text, strlen(text)).what ?: "nothing";
}

static const char *armored(const char *kind, const char *line_break, const char *headers)
{
    return format("-----BEGIN %s-----%s%s%s%s%s%s-----END %s-----", kind, line_break, headers, noise(ALNUM "+/", 64),
                  line_break, noise(ALNUM "+/", 64), line_break, kind);
}

TEST(a_token_is_found_wherever_it_stands_and_whole)
{
    const struct {
        const char *token, *what;
    } tokens[] = {
        {format("hf_%s", noise(LOWER UPPER, 34)), "Hugging Face"},
        {format("ghp_%s", noise(ALNUM, 36)), "GitHub"},
        {format("github_pat_%s_%s", noise(ALNUM, 22), noise(ALNUM, 59)), "GitHub"},
        {format("glpat-%s", noise(ALNUM "-_", 20)), "GitLab"},
        {format("AKIA7%s", noise(UPPER, 15)), "AWS"},
        {format("pypi-AgE%s", noise(ALNUM "-_", 150)), "PyPI"},
        {format("sk-%s", noise(ALNUM, 48)), "API key"},
        {format("sk-proj-%s", noise(ALNUM "-_", 156)), "OpenAI"},
        {format("sk-ant-api03-%sAA", noise(ALNUM "-_", 93)), "Anthropic"},
        {format("xoxb-%s-%s-%s", noise(DIGITS, 12), noise(DIGITS, 13), noise(ALNUM, 24)), "Slack"},
    };
    Strings openings = STRINGS("", "A=", "{\"a\": \"one\\n", "${A:-", "https://me:", "\x01\xff");
    for (size_t i = 0; i < COUNT(tokens); i++) {
        vec_each (opening, openings) {
            const char *text = format("%s%s\"\n", *opening, tokens[i].token);
            Secret secret = secret_find(text, strlen(text));
            assert_contains(secret.what, tokens[i].what);
            assert_string_equal(slice(text + secret.at, secret.length), tokens[i].token);
        }
    }
}

TEST(a_token_with_no_prefix_is_known_by_what_it_is_given_to)
{
    const char *hex = noise(DIGITS "abcdef", 40), *mixed = noise(ALNUM "+/", 40);
    assert_contains(found_in(format("os.environ['WANDB_API_KEY'] = '%s'", hex)), "W&B");
    assert_contains(found_in(format("wandb login %s\n", hex)), "W&B");
    assert_contains(found_in(format("[default]\naws_secret_access_key = %s\n", mixed)), "AWS");
    assert_contains(found_in(format("machine a.test\r\n  login me\r\n  password %s\r\n", hex)), ".netrc");
    assert_contains(found_in(format("url = https://me:%s@a.test/x.git", hex)), "password");
    assert_string_equal(found_in(format("commit = '%s'\nintegrity = '%s'", hex, mixed)), "nothing");
}

TEST(a_private_key_is_found_in_each_form)
{
    Strings keys = STRINGS(armored("PRIVATE KEY", "\n", ""), armored("OPENSSH PRIVATE KEY", "\r\n", ""),
                           armored("EC PRIVATE KEY", "\\n", ""), armored("PRIVATE KEY", "\\n\"\n    \"", ""),
                           armored("RSA PRIVATE KEY", "\n", "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B\n\n"),
                           armored("PGP PRIVATE KEY BLOCK", "\n", "Version: GnuPG v2\n\n"));
    vec_each (key, keys)
        assert_string_equal(found_in(*key), "a private key");
}

TEST(what_only_looks_like_a_secret_is_none)
{
    const char *header = format("-----BEGIN %s KEY-----", "RSA PRIVATE");
    Strings texts = STRINGS(
        armored("PUBLIC KEY", "\n", ""), armored("CERTIFICATE", "\n", ""), format("if '%s' in text:", header),
        format("%s\n...\n", header), format("%s\n%s...\n", header, noise(ALNUM, 32)),
        format("\"%s\" + theBodyOfTheKeyInBaseSixtyFour", header), format("hf_%s", noise("x", 34)),
        format("hf_%s", "AutoModelForSequenceClassification"), format("hf_%s", noise(DIGITS "abcdef", 40)),
        format("ghp_%s", noise("0", 36)), format("AKIA%s", "IOSFODNN7EXAMPLE"), format("--AKIA%s--", noise(UPPER, 16)),
        format("?X-Amz-Credential=AKIA7%s%%2F", noise(UPPER, 15)), format("task-%s", noise(ALNUM, 48)),
        "machine learning needs no password 12345678a", "machine a.test login me password ${PASSWORD_1}",
        "postgres://user:password@localhost/db", "https://me:${A_LONG_NAME_OF_1_TOKEN}@a.test");
    vec_each (text, texts)
        assert_string_equal(format("%s in %s", found_in(*text), *text), format("nothing in %s", *text));
}

TEST(weights_and_encoded_data_hold_no_secret)
{
    enum { SIZE = 1 << 20 };
    char *bytes = arena_alloc(SIZE);
    for (size_t i = 0; i < SIZE; i++)
        bytes[i] = (char)random_below(256);
    assert_null(secret_find(bytes, SIZE).what);
    assert_string_equal(found_in(noise(ALNUM "+/", SIZE)), "nothing");
    assert_string_equal(found_in(noise(ALNUM "-_", SIZE)), "nothing");
}

TEST(a_token_is_found_in_utf16_too)
{
    const char *text = format("A=ghp_%s", noise(ALNUM, 36));
    Buffer wide = {0};
    buffer_add(&wide, "\xff\xfe");
    for (const char *c = text; *c; c++)
        buffer_append(&wide, (char[]){*c, 0}, 2);
    size_t at;
    assert_contains(secret_in(wide.bytes, wide.len, &at), "GitHub");
}
