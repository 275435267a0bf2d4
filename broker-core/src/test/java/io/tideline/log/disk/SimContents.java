package io.tideline.log.disk;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.random.RandomGenerator;

/** A simulated file's bytes: those in the page cache, those on the platter, and the changes between them. */
final class SimContents implements SimDisk.Node {
    private static final int NO_FLIP = Integer.MAX_VALUE;

    /** With no data, a truncation. */
    private static final class Change {
        final int position;
        final byte[] data;

        Change(int position, byte[] data) {
            this.position = position;
            this.data = data;
        }
    }

    private static final class Bytes {
        byte[] array = new byte[0];
        int size;

        void apply(Change change) {
            if (change.data == null) {
                Arrays.fill(array, Math.min(size, change.position), size, (byte) 0);
                size = Math.min(size, change.position);
                return;
            }
            size = Math.max(size, change.position + change.data.length);
            if (size > array.length) {
                array = Arrays.copyOf(array, Math.max(size, 2 * array.length));
            }
            System.arraycopy(change.data, 0, array, change.position, change.data.length);
        }
    }

    private final Bytes cached = new Bytes();
    private final Bytes durable = new Bytes();
    private final List<Change> unsynced = new ArrayList<>();
    private int firstFlip = NO_FLIP;

    boolean isFlipped() {
        return firstFlip != NO_FLIP;
    }

    int size() {
        return cached.size;
    }

    ByteBuffer view(int position, int length) {
        return ByteBuffer.wrap(cached.array).slice(position, length).asReadOnlyBuffer();
    }

    void write(int position, byte[] data) {
        if (data.length > 0) {
            change(new Change(position, data));
        }
    }

    void truncate(int size) {
        firstFlip = size <= firstFlip ? NO_FLIP : firstFlip;
        change(new Change(size, null));
    }

    void sync() {
        unsynced.forEach(durable::apply);
        unsynced.clear();
    }

    /** As Linux does after a failed writeback: the pages stay readable but count as clean. */
    void forgetUnsynced() {
        unsynced.clear();
    }

    void flip(int position, int mask) {
        firstFlip = Math.min(firstFlip, position);
        cached.array[position] ^= (byte) mask;
        if (position < durable.size) {
            durable.array[position] ^= (byte) mask;
        }
    }

    /** Some changes arrive whole, one may be cut or end in zeros, and later ones may arrive without it. */
    void losePower(RandomGenerator random) {
        int whole = unsynced.isEmpty() || random.nextInt(4) == 0 ? unsynced.size() : random.nextInt(unsynced.size());
        unsynced.subList(0, whole).forEach(durable::apply);
        // A journal keeps a truncation ahead of the writes that follow it.
        if (whole < unsynced.size() && unsynced.get(whole).data != null) {
            Change torn = unsynced.get(whole);
            byte[] part = Arrays.copyOf(torn.data, random.nextInt(torn.data.length));
            boolean sizeArrived = random.nextBoolean();
            durable.apply(new Change(torn.position, sizeArrived ? Arrays.copyOf(part, torn.data.length) : part));
            if (sizeArrived && random.nextBoolean()) {
                unsynced.subList(whole + 1, unsynced.size()).forEach(durable::apply);
            }
        }
        unsynced.clear();
        cached.array = durable.array.clone();
        cached.size = durable.size;
    }

    private void change(Change change) {
        cached.apply(change);
        unsynced.add(change);
    }
}
