package io.tideline.log.disk;

import java.nio.file.FileSystemException;
import java.nio.file.Path;

/** A file was not opened because the process or the machine has too many open. It says nothing about the disk. */
public final class OutOfDescriptorsException extends FileSystemException {
    private static final long serialVersionUID = 1;

    public OutOfDescriptorsException(Path file) {
        super(file.toString(), null, "Too many open files. Raise ulimit -n");
    }
}
