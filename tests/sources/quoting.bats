#!/usr/bin/env bats
# Seeded random text in a recipe, through each target's real reader.
load helpers

@test "a variable reaches buildah's image, and bash and sh, as it was typed" {
    use_sources first
    /usr/bin/python3 - >recipe.yaml <<'PYTHON'
import json, random
random.seed(7)
pieces = [*"'\"\\`$ *~#;!=&%é", "$(x)", "${HOME}", "{{a}}", "<<EOF", "-n", "END_OF_FILE"]
env = {f"ODD_{n}": "a" + "".join(random.choices(pieces, k=random.randrange(8))) for n in range(200)}
print(json.dumps({"torch": "2.11.0", "deepspeed": "none", "env": env}))
PYTHON
    relock
    make_environment
    step finish
    jq -r '.env | to_entries[] | "\(.key)=\(.value)"' recipe.yaml | sort >typed
    for shell in bash sh; do
        "$shell" -c '. prefix/activate && env' | grep ^ODD_ | sort | diff typed -
    done
    mkdir image && { echo FROM scratch && sed -n '/^ENV PATH=/,/[^\\]$/p' out/Dockerfile; } >image/Dockerfile
    local buildah=(buildah --root "$PWD/store" --runroot "$PWD/run" --storage-driver vfs)
    "${buildah[@]}" build --quiet --isolation chroot --tag odd image
    "${buildah[@]}" inspect --type image odd | jq -r '.OCIv1.config.Env[]' | grep ^ODD_ | sort | diff typed -
}
