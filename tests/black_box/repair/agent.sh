#!/bin/sh
# A coding agent that does what a test has scripted. $1 is the folder of the scripts.
# Turn N of a phase and case runs PHASE-CASE.N.sh, or else PHASE-CASE.sh, and keeps its prompt.
set -e
SCRIPTS=$1
turn=$UAT_PHASE${UAT_CASE:+-$UAT_CASE}
echo "$turn" >>"$SCRIPTS/turns"
number=$(grep -cx "$turn" "$SCRIPTS/turns")
cat >"$SCRIPTS/$turn.$number.prompt"

# write_test NAME: puts one of the prepared files in place as the case's test.
write_test() {
    mkdir -p "$(dirname "$UAT_TEST_FILE")"
    sed "s/@CASE@/$UAT_CASE/" "$SCRIPTS/$1" >"$UAT_TEST_FILE"
}

# fix NAME: corrects `double` or `square` in calc.sh.
fix() {
    case $1 in
    double) mended=$(sed 's/\$2 + 2/$2 * 2/' calc.sh) ;;
    square) mended=$(sed 's/\$2 \* 3/$2 * $2/' calc.sh) ;;
    esac
    printf '%s\n' "$mended" >calc.sh
}

# look: uses a tool, and changes nothing.
look() {
    echo '{"type":"tool_use","tool_name":"read_file"}'
}

# hold: says that the turn has got this far, and waits to be let go.
hold() {
    echo $$ >"$SCRIPTS/held"
    until [ -e "$SCRIPTS/go" ]; do sleep 0.05; done
}

script=$SCRIPTS/$turn.$number.sh
[ -e "$script" ] || script=$SCRIPTS/$turn.sh
. "$script"
