package io.tideline.log.disk;

import java.nio.file.FileSystemException;
import java.nio.file.Path;

/** An error that says the process or the machine has too many open files. It does not mean that the disk has failed. */
public final class OutOfDescriptorsException extends FileSystemException {
    private static final long serialVersionUID = 1;

    public OutOfDescriptorsException(Path file) {
        super(file.toString(), null, "Too many open files. Raise ulimit -n");
    }
}
