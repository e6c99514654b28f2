"""Part-of-speech tagging by Viterbi search over the candidate tags of each word.

A path's score sums two models that were trained on different corpora: a trigram hidden Markov model of
states, and a perceptron that scores Penn tags from the neighbouring words.
"""

from array import array

import numpy as np
from numpy.typing import NDArray

from sensegraph.loader.languages.english.data import EnglishData
from sensegraph.loader.languages.english.lexicon import (
    ADDRESS_KEY,
    MAX_CANDIDATE_COUNT,
    MAX_SUFFIX_LENGTH,
    NUMBER_KEY,
    SYMBOL_KEY,
    build_suffix_key,
)
from sensegraph.loader.languages.english.perceptron import (
    END_PADDING,
    START_PADDING,
    WEIGHT_SCALE,
    WORD_TEMPLATES,
)
from sensegraph.loader.languages.english.tagset import BOUNDARY_STATE_ID, NAME_STATE, STATE_IDS, STATES
from sensegraph.utils.jit import LazyJitFunction

#: The weight of the perceptron's scores. That of the Markov model's log probabilities is 1.
_PERCEPTRON_WEIGHT = 0.2
#: Limits the penalty for a tag that a word never had in the newswire that trained the perceptron.
_MIN_PERCEPTRON_SCORE = -2.5
#: Candidates whose log frequency is this far below the highest are not searched.
_PRUNING_MARGIN = 6.0
#: The log probability of a state's tokens being in lower case, capitalised, or capitalised in any case.
_NAME_CASE_SCORES = (-6.0, 0.0, 0.0)
_CAPITAL_SCORES = {"NN": -3.0, "AJ": -2.0, "VV": -6.0, "ZZ": 0.0}
_DEFAULT_CAPITAL_SCORE = -5.0
#: The British National Corpus has more participles as adjectives and nouns than other treebanks have.
_STATE_BIASES = {"VVN": 2.0, "AJ0": 0.5}

# A capital is uninformative at the start of a sentence or quotation, and in a heading.
_LOWER_CASE, _CAPITALIZED, _UNINFORMATIVE_CASE = range(3)
# The effect of a form on the case classification of other tokens.
_NEUTRAL, _OPENS_CLAUSE, _WORD_ROLE, _EXCLUDES_HEADING = range(4)
_CLAUSE_OPENERS = frozenset(("''", "``", "'", ":", "-LRB-", "--", "-", ".", "!", "?", "...", "*", "•"))
# The columns of the form table.
_ENTRY, _CASE, _ROLE, _SUFFIX, _INITIAL, _NAME_INITIAL, _WORD, _WORD_SUFFIX, _COLUMN_COUNT = range(9)
# The form table starts with START_PADDING (rows 0 and 1) and END_PADDING (rows 2 and 3).
_PADDING_ROW_COUNT = 4
_FIRST_TAG_WORD_COLUMN = len(WORD_TEMPLATES)
_NAME_STATE_ID = STATE_IDS[NAME_STATE]
_MAX_INTERPRETED_TOKEN_COUNT = 600


class Tagger:
    """Tags sequences of form ids. A form's id is its index among the calls of `add_form`."""

    def __init__(self, data: EnglishData) -> None:
        self._data = data
        # Ids are unsigned, since numba tests each signed index for wraparound, which takes 20% of the time.
        weights = data.weights
        self._weights = (
            weights.feature_weights,
            weights.history_weights,
            weights.word_features.view(np.uint32),
            weights.suffix_features.view(np.uint32),
            weights.initial_features.view(np.uint32),
        )
        self._form_table = array("I")
        for padding in (*START_PADDING, *END_PADDING):
            word_id, suffix_id = data.word_ids.get(padding, 0), data.suffix_ids.get(padding[-3:], 0)
            self._form_table.extend((0,) * _WORD + (word_id, suffix_id))

    def add_form(self, form: str) -> None:
        data = self._data
        word = word_feature = form.lower()
        entry_id = data.entry_ids.get(word)
        suffix_id = word_suffix_id = data.suffix_ids.get(word[-3:], 0)
        role = _EXCLUDES_HEADING if word == form and len(word) > 4 else _WORD_ROLE
        if not word.isalpha():
            word_feature = _normalize_word_feature(word)
            word_suffix_id = data.suffix_ids.get(word_feature[-3:], 0)
            if form in _CLAUSE_OPENERS or not word[:1].isalnum():
                role = _OPENS_CLAUSE if form in _CLAUSE_OPENERS else _NEUTRAL
        if word == form or word == "i":
            case = _LOWER_CASE
        else:
            case = _UNINFORMATIVE_CASE if word in data.capitalized_words else _CAPITALIZED
        self._form_table.extend(
            (
                self._infer_entry_id(word) if entry_id is None else entry_id,
                case,
                role,
                suffix_id,
                data.initial_ids.get(word[:1], 0),
                data.initial_ids.get(word[:1].upper(), 0),
                data.word_ids.get(word_feature, 0),
                word_suffix_id,
            )
        )

    def predict_tags(
        self, form_ids: NDArray[np.int32], sentence_offsets: NDArray[np.int64]
    ) -> tuple[NDArray[np.int8], NDArray[np.int8], NDArray[np.bool]]:
        """Return each token's state id and tag id, and whether it has a capital that suggests a name.

        `sentence_offsets` has shape (sentence_count + 1,).
        """
        data = self._data
        form_table = np.frombuffer(self._form_table, np.uint32).reshape(-1, _COLUMN_COUNT)
        form_rows = (form_ids + _PADDING_ROW_COUNT).astype(np.uint32)
        classify_cases = _CLASSIFY_CASES_KERNEL.select_implementation(len(form_ids))
        decode_tags = _DECODE_TAGS_KERNEL.select_implementation(len(form_ids))
        cases = classify_cases(form_rows, sentence_offsets, form_table)
        state_ids, tag_ids = decode_tags(
            form_rows,
            cases,
            sentence_offsets,
            form_table,
            *self._weights,
            *data.candidates,
            *data.state_model,
            _CASE_SCORES,
            (data.tags.index("NN"), data.tags.index("NNS")),
            (data.tags.index("NNP"), data.tags.index("NNPS")),
            np.float32(_PERCEPTRON_WEIGHT / WEIGHT_SCALE),
            np.float32(_MIN_PERCEPTRON_SCORE),
        )
        return state_ids, tag_ids, cases == _CAPITALIZED

    def _infer_entry_id(self, word: str) -> int:
        """Return the lexicon entry for the class or the suffix of an unknown word."""
        entry_ids = self._data.entry_ids
        if not word.isalpha():
            if not any(map(str.isalpha, word)):
                return entry_ids[NUMBER_KEY if any(map(str.isalnum, word)) else SYMBOL_KEY]
            if "@" in word or "/" in word:
                return entry_ids[ADDRESS_KEY]
        for suffix_length in range(min(MAX_SUFFIX_LENGTH, len(word) - 1), 0, -1):
            if (entry_id := entry_ids.get(build_suffix_key(word, suffix_length))) is not None:
                return entry_id
        return entry_ids[build_suffix_key(word, 0)]


def _build_case_scores() -> NDArray[np.float32]:
    """Return the log probability of each case given each state, with shape (3, state_count)."""
    scores = np.zeros((3, len(STATES)), np.float32)
    scores[_CAPITALIZED] = [_CAPITAL_SCORES.get(state[:2], _DEFAULT_CAPITAL_SCORE) for state in STATES]
    scores[:, _NAME_STATE_ID] = _NAME_CASE_SCORES
    scores += [_STATE_BIASES.get(state, 0.0) for state in STATES]
    return scores


def _normalize_word_feature(word: str) -> str:
    if "-" in word and word[0] != "-":
        return "!HYPHEN"
    if word[:1].isdigit():
        return "!YEAR" if word.isdigit() and len(word) == 4 else "!DIGITS"
    return word


def _classify_cases(
    form_rows: NDArray[np.uint32], sentence_offsets: NDArray[np.int64], form_table: NDArray[np.uint32]
) -> NDArray[np.uint8]:
    """Return the case of each token. A heading has several capitalised words and no long lower-case one."""
    cases = np.empty(len(form_rows), np.uint8)
    for sentence in range(len(sentence_offsets) - 1):
        start, end = sentence_offsets[sentence], sentence_offsets[sentence + 1]
        is_clause_start, is_heading, capital_count = True, True, 0
        for token in range(start, end):
            case, role = form_table[form_rows[token], _CASE], form_table[form_rows[token], _ROLE]
            capital_count += case != _LOWER_CASE
            is_heading &= role != _EXCLUDES_HEADING
            cases[token] = _UNINFORMATIVE_CASE if is_clause_start and case == _CAPITALIZED else case
            if role != _NEUTRAL:
                is_clause_start = role == _OPENS_CLAUSE
        if is_heading and capital_count >= 4 and 2 * capital_count > end - start:
            for token in range(start, end):
                if cases[token] == _CAPITALIZED:
                    cases[token] = _UNINFORMATIVE_CASE
    return cases


def _decode_tags(
    form_rows: NDArray[np.uint32],
    cases: NDArray[np.uint8],
    sentence_offsets: NDArray[np.int64],
    form_table: NDArray[np.uint32],
    feature_weights: NDArray[np.int8],
    history_weights: NDArray[np.int16],
    word_features: NDArray[np.uint32],
    suffix_features: NDArray[np.uint32],
    initial_features: NDArray[np.uint32],
    candidate_states: NDArray[np.int8],
    candidate_tags: NDArray[np.int8],
    candidate_log_counts: NDArray[np.float32],
    transitions: NDArray[np.float32],
    state_priors: NDArray[np.float32],
    case_scores: NDArray[np.float32],
    noun_tags: tuple[int, int],
    name_tags: tuple[int, int],
    perceptron_weight: np.float32,
    min_perceptron_score: np.float32,
) -> tuple[NDArray[np.int8], NDArray[np.int8]]:
    """Search the lattice of each sentence, keeping the best path to each candidate.

    Scores are summed in float32 in a fixed order, so interpreted and compiled code agree exactly.
    """
    tag_count = feature_weights.shape[1]
    state_ids, tag_ids = np.empty(len(form_rows), np.int8), np.empty(len(form_rows), np.int8)
    # Lattice columns 0 and 1 are the padding before the sentence.
    shape = (np.max(sentence_offsets[1:] - sentence_offsets[:-1]) + 2, MAX_CANDIDATE_COUNT)
    states, tags = np.full(shape, BOUNDARY_STATE_ID, np.uint8), np.full(shape, tag_count, np.uint8)
    tags[0, 0] = tag_count + 1
    backpointers, path_scores = np.zeros(shape, np.uint8), np.zeros(shape, np.float32)
    emissions = np.empty(MAX_CANDIDATE_COUNT, np.float32)
    context_scores = np.zeros(MAX_CANDIDATE_COUNT, np.float32)
    tag_scores = np.zeros(MAX_CANDIDATE_COUNT, np.float32)
    for sentence in range(len(sentence_offsets) - 1):
        start, end = sentence_offsets[sentence], sentence_offsets[sentence + 1]
        previous_count = 1
        for token in range(start, end):
            column, row, case = token - start + 2, form_rows[token], cases[token]
            entry, word = form_table[row, _ENTRY], form_table[row, _WORD]

            candidate_count, max_frequency = 0, np.float32(-np.inf)
            for index in range(MAX_CANDIDATE_COUNT):
                state, tag = candidate_states[entry, index], candidate_tags[entry, index]
                if state < 0:
                    break
                frequency = candidate_log_counts[entry, index] + case_scores[case, state]
                max_frequency = max(max_frequency, frequency)
                if frequency > max_frequency - np.float32(_PRUNING_MARGIN):
                    states[column, candidate_count] = state
                    tags[column, candidate_count] = tag
                    if case == _CAPITALIZED and (tag == noun_tags[0] or tag == noun_tags[1]):
                        tags[column, candidate_count] = name_tags[0] if tag == noun_tags[0] else name_tags[1]
                    emissions[candidate_count] = frequency - state_priors[state]
                    path_scores[column, candidate_count] = -np.inf
                    candidate_count += 1

            if candidate_count == 1 and previous_count == 1:
                path_scores[column, 0], backpointers[column, 0] = 0, 0  # All paths share this prefix.
                continue

            if candidate_count > 1:
                # Positions outside the sentence use the padding rows.
                previous_row = form_rows[token - 1] if token > start else 1
                second_previous_row = form_rows[token - 2] if token - 2 >= start else token - start
                next_row = form_rows[token + 1] if token + 1 < end else 2
                second_next_row = form_rows[token + 2] if token + 2 < end else 4 + token - end
                feature_ids = (
                    word_features[word, 0],
                    word_features[form_table[previous_row, _WORD], 1],
                    word_features[form_table[second_previous_row, _WORD], 2],
                    word_features[form_table[next_row, _WORD], 3],
                    word_features[form_table[second_next_row, _WORD], 4],
                    suffix_features[form_table[row, _SUFFIX], 0],
                    suffix_features[form_table[previous_row, _WORD_SUFFIX], 1],
                    suffix_features[form_table[next_row, _WORD_SUFFIX], 2],
                )
                for index in range(candidate_count):
                    tag = tags[column, index]
                    # `case_scores` has already scored the case, so a tag is scored with its usual initial.
                    is_name = tag == name_tags[0] or tag == name_tags[1]
                    initial = form_table[row, _NAME_INITIAL if is_name else _INITIAL]
                    weight_sum = int(feature_weights[initial_features[initial, 0], tag])
                    for feature_index in range(len(feature_ids)):
                        weight_sum += int(feature_weights[feature_ids[feature_index], tag])
                    context_scores[index] = weight_sum

            for previous in range(previous_count):
                second_previous = backpointers[column - 1, previous]
                max_tag_score = tag_scores[0] = np.float32(0)
                if candidate_count > 1:
                    previous_tag, second_previous_tag = (
                        tags[column - 1, previous],
                        tags[column - 2, second_previous],
                    )
                    feature_id = word_features[word, _FIRST_TAG_WORD_COLUMN + previous_tag]
                    max_tag_score = np.float32(-np.inf)
                    for index in range(candidate_count):
                        tag = tags[column, index]
                        tag_scores[index] = (
                            context_scores[index]
                            + history_weights[previous_tag, second_previous_tag, tag]
                            + feature_weights[feature_id, tag]
                        )
                        max_tag_score = max(max_tag_score, tag_scores[index])
                previous_state, second_previous_state = (
                    states[column - 1, previous],
                    states[column - 2, second_previous],
                )
                for index in range(candidate_count):
                    # The perceptron was trained greedily: only differences within one history are meaningful.
                    score = (
                        path_scores[column - 1, previous]
                        + transitions[second_previous_state, previous_state, states[column, index]]
                        + emissions[index]
                        + max(perceptron_weight * (tag_scores[index] - max_tag_score), min_perceptron_score)
                    )
                    if score > path_scores[column, index]:
                        path_scores[column, index], backpointers[column, index] = score, previous
            previous_count = candidate_count

        best_index = np.argmax(path_scores[end - start + 1, :previous_count])
        for token in range(end - 1, start - 1, -1):
            column = token - start + 2
            state_ids[token], tag_ids[token] = states[column, best_index], tags[column, best_index]
            best_index = backpointers[column, best_index]
    return state_ids, tag_ids


_CASE_SCORES = _build_case_scores()
_CLASSIFY_CASES_KERNEL = LazyJitFunction(_classify_cases, _MAX_INTERPRETED_TOKEN_COUNT)
_DECODE_TAGS_KERNEL = LazyJitFunction(_decode_tags, _MAX_INTERPRETED_TOKEN_COUNT)
