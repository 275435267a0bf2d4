package io.tideline.testkit.console;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** An unbuffered standard output that reports a failed write, and tells a closed pipe from a full disk. */
final class StandardOutput extends OutputStream {
    private static final int FILE_TYPE_BITS = 0xF000;
    private static final int FILE_TYPE_PIPE = 0x1000;

    private final OutputStream out = new FileOutputStream(FileDescriptor.out);

    @Override
    public void write(int b) throws IOException {
        write(new byte[] {(byte) b}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        try {
            out.write(bytes, offset, length);
        } catch (IOException e) {
            // The message alone will not do, as the system words it in the user's language.
            throw isPipe() || "Broken pipe".equals(e.getMessage())
                    ? new OutputClosedException(e)
                    : new IOException("Cannot write to standard output: " + e.getMessage(), e);
        }
    }

    /** False also on a system that cannot tell. */
    static boolean isPipe() {
        try {
            int mode = (Integer) Files.getAttribute(Path.of("/dev/stdout"), "unix:mode");
            return (mode & FILE_TYPE_BITS) == FILE_TYPE_PIPE;
        } catch (IOException | UnsupportedOperationException cannotTell) {
            return false;
        }
    }
}
