/* From argv to a command, and from its result to the exit status. */
#include <signal.h>
#include <stdio.h>

#include "base/progress.h"
#include "cmd/command.h"

static const Command *const commands[] = {
    &init_command,   &solve_command,   &lock_command,    &render_command, &build_command,
    &check_command,  &bundle_command,  &export_command,  &diff_command,   &sbom_command,
    &doctor_command, &explain_command, &catalog_command,
};

static void print_usage(FILE *stream)
{
    fputs("usage: dsrecipe COMMAND [FLAG...]\n\n"
          "Pins a DeepSpeed environment that works, and renders the files that build it.\n\n",
          stream);
    for (size_t i = 0; i < COUNT(commands); i++)
        fprintf(stream, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nStart with:  dsrecipe lock && dsrecipe render\n"
          "`dsrecipe COMMAND --help` lists a command's flags.\n"
          "Exit status: 0 yes, 1 no (a conflict, a stale lock, a failed check), 2 could not answer.\n",
          stream);
}

static void print_progress(const char *line)
{
    fprintf(stderr, "%s\n", line);
}

Status give_up(const Error *err)
{
    fflush(stdout);
    fprintf(stderr, "dsrecipe: %s\n", err->message);
    return err->is_refusal ? STATUS_NO : STATUS_UNANSWERED;
}

static Status run_command(const char *name, Strings words)
{
    Error err;
    Strings names = {0};
    for (size_t i = 0; i < COUNT(commands); i++) {
        vec_push(&names, commands[i]->name);
        if (!same(commands[i]->name, name))
            continue;
        Arguments arguments;
        bool wants_help;
        if (!arguments_parse(commands[i], words, &arguments, &wants_help, &err))
            return give_up(&err);
        if (!wants_help)
            return commands[i]->run(&arguments);
        print_command_help(commands[i]);
        return STATUS_YES;
    }
    return give_up(&(Error){.message = unknown_word("command", name, names)});
}

static Status dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return STATUS_UNANSWERED;
    }
    if (same(argv[1], "help") && argc > 2)
        return run_command(argv[2], STRINGS("--help"));
    if (strings_have(STRINGS("help", "--help", "-h"), argv[1]))
        print_usage(stdout);
    else if (same(argv[1], "--version"))
        puts("dsrecipe " VERSION);
    else
        return run_command(argv[1], strings_from((const char *const *)argv + 2));
    return STATUS_YES;
}

int command_line_run(int argc, char **argv)
{
    progress_listen(print_progress);
    process_catch_signals();
    Status status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        status = give_up(&(Error){.message = "can't write to standard output"});
    /* Dying of the signal is what tells a calling shell to stop as well. */
    if (process_caught_signal()) {
        signal(process_caught_signal(), SIG_DFL);
        raise(process_caught_signal());
    }
    return (int)status;
}
