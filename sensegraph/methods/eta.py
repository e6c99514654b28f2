"""Estimates of the time that encoding will take."""

import sys
import time

from sensegraph.utils.progress import logger

_LOG_INTERVAL_SECONDS = 60


class EtaReporter:
    """Logs an initial estimate from `seconds_per_occurrence`, and later ones from the observed throughput."""

    def __init__(self, occurrence_count: int, seconds_per_occurrence: float) -> None:
        self._occurrence_count = occurrence_count
        self._encoded_count = 0
        self._start_time = self._last_log_time = time.perf_counter()
        duration = _format_duration(seconds_per_occurrence * occurrence_count)
        logger.info(
            f"Encoding {occurrence_count:,} occurrences will take about {duration}. "
            "If it is interrupted, repeat the command to resume."
        )

    def record_progress(self, occurrence_count: int) -> None:
        """Count newly encoded occurrences. Nothing is logged to a terminal, which has a progress bar."""
        self._encoded_count += occurrence_count
        current_time = time.perf_counter()
        if current_time - self._last_log_time < _LOG_INTERVAL_SECONDS or sys.stderr.isatty():
            return
        self._last_log_time = current_time
        elapsed_seconds = current_time - self._start_time
        logger.info(
            "%d%% of the occurrences are encoded; about %s remaining.",
            100 * self._encoded_count / self._occurrence_count,
            _format_duration(elapsed_seconds * (self._occurrence_count / self._encoded_count - 1)),
        )


def _format_duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(1, seconds):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} hours"
