#include <unistd.h>

#include "base/settings.h"
#include "cmd/command.h"

#define BOLD "1"
#define RED "1;31"
#define GREEN "32"
#define YELLOW "33"

static const struct {
    const char *word, *colour;
    bool is_status; /* it follows a row's name, where the others start their line */
} highlights[] = {
    {"dsrecipe:", RED, false}, {"FAILED:", RED, false},    {"cause:", RED, false},  {"note:", YELLOW, false},
    {"fix:", GREEN, false},    {"or:", GREEN, false},      {"usage:", BOLD, false}, {"Commands:", BOLD, false},
    {"Flags:", BOLD, false},   {"Examples:", BOLD, false}, {"FAILED ", RED, true},  {"OK ", GREEN, true},
};

static bool takes_colour(FILE *stream)
{
    return isatty(fileno(stream)) && !setting("NO_COLOR") && !same(setting("TERM"), "dumb");
}

static const char *highlighted(const char *line)
{
    const char *first = line + strspn(line, " "), *gap = strchr(first, ' ');
    for (size_t i = 0; i < COUNT(highlights); i++) {
        const char *word = highlights[i].word, *at = !highlights[i].is_status ? first : gap ? gap + 1 : "";
        if (starts_with(at, word))
            return format("%.*s\033[%sm%s\033[0m%s", (int)(at - line), line, highlights[i].colour, word,
                          at + strlen(word));
    }
    return line;
}

void print_text(FILE *stream, const char *text)
{
    if (!takes_colour(stream)) {
        fputs(text, stream);
        return;
    }
    for (size_t length; *text; text += length) {
        length = strcspn(text, "\n");
        length += text[length] == '\n';
        fputs(highlighted(slice(text, length)), stream);
    }
}
