package io.tideline.server.platform;

import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.internal.MirrorPeerRequest;
import io.tideline.internal.MirrorPeerResponse;
import io.tideline.loop.Reply;

/** The controller's call to another broker about a mirror. */
public interface MirrorNetwork {
    /** @param reply fails if no response has come in a few seconds, though the request may still arrive */
    void askAboutMirror(BrokerRegistration to, MirrorPeerRequest request, Reply<MirrorPeerResponse> reply);
}
