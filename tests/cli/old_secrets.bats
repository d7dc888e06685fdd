#!/usr/bin/env bats
# A lock from before secrets were refused.
load helpers

@test "a lock that holds a token opens, and no command repeats the token" {
    local value=k7Qw2Zr9Lm4Xv8Tb
    dsrecipe init quickstart
    cp recipe.lock clean.lock
    sed -i "s|^recipe:|&\n  env: [\"DB_PASSWORD=a $value\"]\n  run: [\"login hf_$value${value}Jp\"]\n  find_links: [\"https://a.test/?token=$value\"]|" recipe.lock
    for command in 'diff clean.lock' 'diff recipe.lock clean.lock --markdown' 'lock --check'; do
        # shellcheck disable=SC2086
        run -1 dsrecipe $command
        says 'DB_PASSWORD=****'
        says 'token=****'
        [[ $output != *$value* ]]
    done
}
