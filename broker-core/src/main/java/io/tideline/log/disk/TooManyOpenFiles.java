package io.tideline.log.disk;

import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.v1.ErrorCode;
import java.io.IOException;

/** The handling of a shortage of file descriptors. It is temporary, and does not mean that the disk has failed. */
public final class TooManyOpenFiles {
    private TooManyOpenFiles() {}

    public static boolean caused(IOException fault) {
        return fault instanceof OutOfDescriptorsException;
    }

    public static ApiException refusal(PartitionName partition) {
        return new ApiException(
                ErrorCode.STORAGE_FAILURE,
                "The broker has too many open files to open one of %s. Retry, and raise its ulimit -n."
                        .formatted(partition));
    }
}
