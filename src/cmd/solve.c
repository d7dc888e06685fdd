#include <stdio.h>

#include "cmd/command.h"

static void print_row(const char *label, const char *value, const char *reason)
{
    printf("%-10s %-*s%s\n", label, reason ? 16 : 0, reason ? format("%s ", value) : value, reason ? reason : "");
}

static void print_hardware(const Stack *stack)
{
    print_row("gpu archs", join(versions_text(stack->gpu_archs), " "), NULL);
    bool has_leeway = stack->driver_floor.part[0] < stack->driver.part[0];
    print_row("driver", format("%s or later", stack->driver.text),
              has_leeway ? format("%s or later by minor-version compatibility", stack->driver_floor.text) : NULL);
}

static void print_stack(const Stack *stack)
{
    const Candidate *pick = &stack->pick;
    const char *const *reasons = stack->reasons;
    print_row("torch", format("%s+%s", pick->torch->version.text, pick->build->name), reasons[CHOICE_TORCH]);
    print_row("deepspeed", pick->deepspeed ? pick->deepspeed->version.text : "none", reasons[CHOICE_DEEPSPEED]);
    if (!pick->recipe->cpu_only) {
        print_row("toolkit", pick->toolkit->version.text, reasons[CHOICE_TOOLKIT]);
        print_row("  from", toolkit_source_names[pick->source], reasons[CHOICE_SOURCE]);
    }
    print_row("python", pick->python.version.text, reasons[CHOICE_PYTHON]);
    print_row("gcc", pick->gcc.version.text, reasons[CHOICE_GCC]);
    print_row("distro", format("%s on %s", pick->recipe->distro->fact.id, pick->recipe->arch->fact.id), NULL);
    if (!pick->recipe->cpu_only)
        print_hardware(stack);
    if (pick->deepspeed)
        print_row("ops", stack->ops.len ? join(stack->ops, " ") : "none; each is compiled on first use", NULL);
    vec_each (op, stack->left_out)
        print_row("left out", format("%s: %s", op->name, op->reason), NULL);
    if (stack->constraints.len)
        print_row("holds", join(stack->constraints, " "), NULL);
    vec_each (note, stack->notes)
        print_row("note", *note, NULL);
}

static Status run(const Arguments *arguments)
{
    Error err;
    const Recipe *recipe = open_recipe(arguments, &err);
    if (!recipe)
        return give_up(&err);
    Stack stack;
    Conflict conflict;
    bool solved = solve(recipe, (Hints){0}, &stack, &conflict);
    if (arguments->json)
        puts(json_pretty(solved ? stack_json(&stack) : conflict_json(&conflict)));
    else if (solved)
        print_stack(&stack);
    else
        puts(conflict_text(&conflict));
    return solved ? STATUS_YES : STATUS_NO;
}

static const Flag flags[] = {SWITCH("json", json, "print JSON"), {0}};

const Command solve_command = {"solve", "Print the stack and the reason for each choice, offline.", NULL, flags, run};
