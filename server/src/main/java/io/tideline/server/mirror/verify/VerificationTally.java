package io.tideline.server.mirror.verify;

import io.tideline.v1.VerifyMirrorResponse;

/** The counts and the first differences of one stretch. */
final class VerificationTally {
    private static final int MAX_DIFFERENCES = 10;

    private final VerifyMirrorResponse.Builder result = VerifyMirrorResponse.newBuilder();

    void equal(int records) {
        result.setEqualRecords(result.getEqualRecords() + records);
    }

    void removed(int records) {
        result.setRemovedRecords(result.getRemovedRecords() + records);
    }

    void unchecked() {
        result.setUncheckedRecords(result.getUncheckedRecords() + 1);
    }

    void missing(long offset, boolean here) {
        different(1, "The record at offset %d is missing " + (here ? "here." : "at the source."), offset);
    }

    void different(int records, String format, long offset) {
        result.setDifferentRecords(result.getDifferentRecords() + records);
        if (result.getDifferencesCount() < MAX_DIFFERENCES) {
            result.addDifferences(format.formatted(offset));
        }
    }

    VerifyMirrorResponse.Builder response() {
        return result;
    }
}
