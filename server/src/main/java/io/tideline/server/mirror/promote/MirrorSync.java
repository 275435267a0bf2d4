package io.tideline.server.mirror.promote;

import io.tideline.loop.Reply;
import io.tideline.model.PartitionName;
import io.tideline.v1.MirrorPartitionStatus;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What a promotion needs of the copying that the controller does. Any thread may call it, and replies come on any. */
public interface MirrorSync {
    /** Asks the leaders of the mirror's partitions how far they are. One whose leader does not answer is left out. */
    void progress(String mirror, Reply<Map<PartitionName, MirrorPartitionStatus>> reply);

    /**
     * Copies the settings of these topics, the ACLs and the groups' offsets, as the source has them after this call began.
     *
     * @param reply gets a sentence for each thing that could not be copied yet, such as an offset in an open transaction
     */
    void finalCopy(String mirror, Set<String> topics, Reply<List<String>> reply);
}
