#include "solve/ops.h"

#include "solve/limits.h"

static bool is_there_for_cpu(const Op *op, const Candidate *pick)
{
    return op->on_cpu.len && range_admits(op->on_cpu, pick->deepspeed->version);
}

static bool is_there_for_gpus(const Op *op, const Candidate *pick)
{
    return !op->only_on_cpu && range_admits(op->deepspeed, pick->deepspeed->version);
}

static bool exists(const Op *op, const Candidate *pick)
{
    return is_there_for_gpus(op, pick) || (pick->recipe->accelerator == ACCELERATOR_CPU && is_there_for_cpu(op, pick));
}

static const char *why_not_on_platform(const Op *op, const Candidate *pick)
{
    const Recipe *recipe = pick->recipe;
    if (accelerator_of(recipe)->no_ops)
        return accelerator_of(recipe)->no_ops;
    if (recipe->distro->desktop)
        return "dsrecipe compiles ops for Linux alone";
    return recipe->accelerator == ACCELERATOR_CPU && !is_there_for_cpu(op, pick)
               ? "this DeepSpeed does not have it for its CPU accelerator"
               : NULL;
}

bool op_is_offered(const Candidate *pick, const Check *check, Why why)
{
    const Op *op = check->op;
    if (op->only_on_cpu && pick->recipe->accelerator != ACCELERATOR_CPU)
        return broken(why, "%s is an op of `accelerator: cpu` alone", op->fact.id);
    if (!exists(op, pick))
        return broken(why, "DeepSpeed %s has no op %s; releases %s do", pick->deepspeed->version.text, op->fact.id,
                      range_text(op->only_on_cpu ? op->on_cpu : op->deepspeed));
    const char *reason = why_not_on_platform(op, pick);
    return !reason || broken(why, "%s can't be prebuilt: %s", op->fact.id, reason);
}

static const char *why_op_cant_work(const Op *op, const Stack *stack)
{
    const char *reason = why_not_on_platform(op, &stack->pick);
    vec_each (limit, stack->pick.recipe->catalog->limits)
        if (!reason && strings_have(limit->ops, op->fact.id))
            reason = limit_in_force(limit, stack);
    return reason;
}

static bool is_wanted(const Op *op, const Recipe *recipe)
{
    vec_each (named, recipe->ops)
        if (*named == op || strings_have((*named)->with, op->fact.id))
            return true;
    return recipe->all_ops;
}

void choose_ops(Stack *stack)
{
    const Candidate *pick = &stack->pick;
    vec_each (op, pick->recipe->catalog->ops) {
        if (!exists(op, pick))
            continue;
        /* With a compiler in the image, any op may be built later. */
        stack->needs_libaio |= op->libaio && stack->devel;
        if (!is_wanted(op, pick->recipe))
            continue;
        const char *reason = why_op_cant_work(op, stack);
        if (reason) {
            vec_push(&stack->left_out, (LeftOut){op->fact.id, reason});
        } else {
            vec_push(&stack->ops, op->fact.id);
            stack->needs_libaio |= op->libaio;
            strings_extend(&stack->op_requires, op->requires);
            strings_extend(&stack->op_headers, op->headers);
        }
    }
}
