package io.tideline.server.mirror.source;

import io.tideline.loop.Reply;
import io.tideline.model.PartitionName;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/**
 * The cluster that a mirror copies. No call changes anything there. Any thread may call, and no call blocks. Each reply
 * comes once, within a deadline, on any thread, and must not block.
 *
 * <p>A failure's message names the cause and holds no secret. Its code is {@code AUTHENTICATION_FAILED} for a refused
 * login or certificate, {@code NOT_AUTHORIZED} for a missing right, and {@code UNAVAILABLE} for what may pass by itself.
 */
public interface SourceCluster extends AutoCloseable {
    interface Connector {
        /** Connects only once a call needs it. */
        SourceCluster open(SourceConfig config);
    }

    /** Lists the brokers, and every topic that the login may describe. */
    void metadata(Reply<SourceMetadata> reply);

    /**
     * Fetches up to the high watermark, whether transactions are open or not. The first batch comes whole even if it
     * exceeds {@code maxBytes}. Earlier positions are served first, so a caller rotates them.
     *
     * @param broker the leader of every position, by the latest {@link #metadata}
     */
    void fetch(int broker, List<SourcePosition> positions, int maxBytes, int maxWaitMs, Reply<SourceFetch> reply);

    /** Asks the partitions' leaders. A partition that is gone, or whose leader does not answer, is left out. */
    void offsets(Collection<PartitionName> partitions, Reply<Map<PartitionName, SourceOffsets>> reply);

    /** Reads every setting in effect for these topics, defaults included. A topic that is gone is left out. */
    void topicSettings(Collection<String> topics, Reply<Map<String, SourceSettings>> reply);

    void acls(Reply<SourceAcls> reply);

    /** Lists every group that the login may describe. It fails unless every coordinator answers. */
    void groups(Reply<List<SourceGroup>> reply);

    /** Reads the offsets of groups from the latest {@link #groups}. One that the login may not describe is left out. */
    void groupOffsets(Collection<String> groups, Reply<Map<String, SourceCommits>> reply);

    /** Reads the bytes of each partition's largest replica. */
    void sizes(Reply<Map<PartitionName, Long>> reply);

    /** Lists the users that have SCRAM passwords. */
    void users(Reply<List<String>> reply);

    /** Fails the calls that are under way, and does not block. */
    @Override
    void close();
}
