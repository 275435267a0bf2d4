package io.tideline.log;

import io.tideline.log.disk.OutOfDescriptorsException;
import io.tideline.model.Failure;
import io.tideline.model.PartitionName;
import io.tideline.v1.ErrorCode;
import java.io.IOException;

/** A file could not be opened because the process has too many open. That passes, and says nothing about the disk. */
final class HandleShortage {
    private HandleShortage() {}

    static boolean caused(IOException fault) {
        return fault instanceof OutOfDescriptorsException;
    }

    static Failure refusal(PartitionName partition) {
        return new Failure(
                ErrorCode.STORAGE_FAILURE,
                "The broker has too many open files to open one of %s. Retry, and raise its ulimit -n."
                        .formatted(partition));
    }
}
