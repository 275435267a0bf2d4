package io.tideline.log.disk;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A memory mapping that is unmapped when it is closed. Left to the garbage collector, mappings pile up against the
 * kernel's limit and keep deleted files on the disk. Java 17 has no supported way to unmap, so this uses
 * {@code Unsafe}.
 */
final class LocalMapping implements DiskFile.Mapping {
    private static final Logger LOG = LoggerFactory.getLogger(LocalMapping.class);
    private static final Consumer<ByteBuffer> UNMAP = findUnmap();

    private final ByteBuffer bytes;

    LocalMapping(ByteBuffer bytes) {
        this.bytes = bytes;
    }

    @Override
    public ByteBuffer bytes() {
        return bytes;
    }

    @Override
    public void close() {
        UNMAP.accept(bytes);
    }

    private static Consumer<ByteBuffer> findUnmap() {
        try {
            Class<?> type = Class.forName("sun.misc.Unsafe");
            Field instance = type.getDeclaredField("theUnsafe");
            instance.setAccessible(true);
            Object unsafe = instance.get(null);
            Method invokeCleaner = type.getMethod("invokeCleaner", ByteBuffer.class);
            invokeCleaner.invoke(unsafe, ByteBuffer.allocateDirect(1));
            return buffer -> {
                try {
                    invokeCleaner.invoke(unsafe, buffer);
                } catch (ReflectiveOperationException e) {
                    LOG.warn("Could not unmap an index; the garbage collector will", e);
                }
            };
        } catch (ReflectiveOperationException | RuntimeException e) {
            LOG.info("This JVM cannot unmap indexes on request, so its garbage collector will: {}", e.toString());
            return buffer -> {};
        }
    }
}
