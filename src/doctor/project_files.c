#include "doctor/project_files.h"

enum { MOST_COLUMNS = 150 };

const char *some_of(Strings names)
{
    Strings shown = {0};
    for (size_t columns = 0; shown.len < names.len && (columns < MOST_COLUMNS || shown.len + 1 == names.len);) {
        columns += strlen(names.at[shown.len]) + strlen(", ");
        vec_push(&shown, printable(names.at[shown.len]));
    }
    if (shown.len < names.len)
        vec_push(&shown, format("%zu more", names.len - shown.len));
    return join_words(shown, "and");
}

void note_not_taken(ProjectFiles *files, Strings names, const char *why)
{
    if (names.len)
        vec_push(&files->notes, format("not taken: %s (%s)", some_of(names), why));
}
