package io.tideline.log.state;

import io.tideline.log.format.LogFolder;
import java.io.IOException;
import java.nio.file.Path;

/**
 * The file that marks a log as possibly left over from an earlier history of its partition. Such a log must not be
 * continued from a leader's, though their epochs agree.
 */
public final class StaleMarker {
    private static final String FILE_NAME = "stale";

    private final LogFolder folder;
    private volatile boolean present;

    public StaleMarker(LogFolder folder) {
        this.folder = folder;
    }

    public void load() throws IOException {
        present = folder.disk().exists(file());
    }

    public boolean isPresent() {
        return present;
    }

    public void set(boolean wanted) throws IOException {
        if (wanted && !present) {
            folder.disk().replace(file(), "version: 0\n");
        } else if (!wanted && present) {
            folder.disk().delete(file());
            folder.sync();
        }
        present = wanted;
    }

    private Path file() {
        return folder.path().resolve(FILE_NAME);
    }
}
