"""Finds the branches that a rewind or an edit left behind."""


def abandoned(parents: dict[str, str | None], prompts: list[str]) -> set[str]:
    """Return the lines that were rewound, given each line's parent in the order of the file.

    Parallel tool calls, hooks, commands and compaction all branch the links too. So only this
    counts: a prompt, with all below it, whose place a later prompt took for good.
    """
    replacements = {parents[prompt]: prompt for prompt in prompts}
    replaced = {
        prompt: replacements[parent]
        for prompt in prompts
        if (parent := parents[prompt]) in parents and replacements[parent] != prompt
    }
    if not replaced:
        return set()
    position = {line: number for number, line in enumerate(parents)}
    last_below = dict(position)
    for line, parent in reversed(parents.items()):
        if parent in last_below:
            last_below[parent] = max(last_below[parent], last_below[line])
    # A branch that went on after its rival began is a second terminal on the same conversation.
    lost = {prompt for prompt, rival in replaced.items() if last_below[prompt] < position[rival]}
    for line, parent in parents.items():
        if parent in lost:
            lost.add(line)
    return lost
