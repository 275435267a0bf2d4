package io.tideline.server.grpc;

import io.grpc.stub.StreamObserver;
import io.tideline.coordinator.access.AccessCodec;
import io.tideline.coordinator.access.AccessRules;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.internal.ChangeAccessRequest;
import io.tideline.internal.ChangeAccessResponse;
import io.tideline.internal.DescribeAccessRequest;
import io.tideline.internal.DescribeAccessResponse;
import io.tideline.internal.SecurityGrpc;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;

/** The gRPC service {@code tideline.internal.Security}, for users and ACLs. */
final class SecurityService extends SecurityGrpc.SecurityImplBase {
    private final boolean enforced;

    SecurityService(boolean enforced) {
        this.enforced = enforced;
    }

    @Override
    public void describeAccess(DescribeAccessRequest request, StreamObserver<DescribeAccessResponse> call) {
        var response = DescribeAccessResponse.newBuilder();
        try {
            AccessRules rules = AuthInterceptor.session().wholeView().access();
            rules.credentials().forEach(credential -> response.addCredentials(AccessCodec.withoutKeys(credential)));
            rules.acls().forEach(acl -> response.addAcls(AccessCodec.encode(acl)));
            response.setEnforced(enforced);
        } catch (ApiException failure) {
            response.setError(failure.toProto());
        }
        UnaryResponses.answer(call, response.build());
    }

    @Override
    public void changeAccess(ChangeAccessRequest request, StreamObserver<ChangeAccessResponse> call) {
        Reply<MetadataImage> reply = UnaryResponses.replyTo(
                call,
                view -> ChangeAccessResponse.getDefaultInstance(),
                error -> ChangeAccessResponse.newBuilder().setError(error).build());
        reply.survives(() -> AuthInterceptor.session().changeAccess(AccessCodec.decode(request), reply));
    }
}
