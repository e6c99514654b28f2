"""The induction methods. Each connects its analysis to the stored graph, to induce senses and to tag."""
