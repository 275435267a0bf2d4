package io.tideline.client.internal.admin;

import io.tideline.client.internal.cluster.ClusterConnection;
import io.tideline.internal.AclEntry;
import io.tideline.internal.ChangeAccessRequest;
import io.tideline.internal.ChangeAccessResponse;
import io.tideline.internal.CredentialEntry;
import io.tideline.internal.DescribeAccessRequest;
import io.tideline.internal.DescribeAccessResponse;
import io.tideline.internal.SecurityGrpc;
import io.tideline.model.ApiException;
import io.tideline.security.ScramCredential;
import io.tideline.security.ScramMechanism;
import io.tideline.v1.ErrorCode;
import java.util.List;

/** The calls for users and ACLs. They block, and throw an {@link ApiException}. */
public final class AccessAdmin {
    private final ControllerCalls controller;

    public AccessAdmin(ClusterConnection cluster) {
        this.controller = new ControllerCalls(cluster);
    }

    /** Reads users and ACLs from the controller, whose metadata has every acknowledged change. */
    public DescribeAccessResponse describe() throws InterruptedException {
        return controller.askWithRetries(
                SecurityGrpc.getDescribeAccessMethod(),
                DescribeAccessRequest.getDefaultInstance(),
                DescribeAccessResponse::getError);
    }

    /** Sends the keys that are derived from the password, and never the password. */
    public void setPassword(String user, String password) throws InterruptedException {
        if (password.isEmpty()) {
            throw new ApiException(ErrorCode.INVALID_REQUEST, "A password must not be empty.");
        }
        var request = ChangeAccessRequest.newBuilder();
        for (ScramMechanism mechanism : ScramMechanism.values()) {
            var credential = ScramCredential.ofPassword(new ScramCredential.Key(user, mechanism), password);
            request.addPutCredentials(entry(user, mechanism)
                    .setIterations(credential.iterations())
                    .setSalt(credential.salt())
                    .setStoredKey(credential.storedKey())
                    .setServerKey(credential.serverKey()));
        }
        change(request);
    }

    public void deleteUser(String user) throws InterruptedException {
        var request = ChangeAccessRequest.newBuilder();
        for (ScramMechanism mechanism : ScramMechanism.values()) {
            request.addDropCredentials(entry(user, mechanism));
        }
        change(request);
    }

    public void changeAcls(List<AclEntry> add, List<AclEntry> remove) throws InterruptedException {
        change(ChangeAccessRequest.newBuilder().addAllAddAcls(add).addAllRemoveAcls(remove));
    }

    private void change(ChangeAccessRequest.Builder request) throws InterruptedException {
        controller.askWithRetries(
                SecurityGrpc.getChangeAccessMethod(), request.build(), ChangeAccessResponse::getError);
    }

    private static CredentialEntry.Builder entry(String user, ScramMechanism mechanism) {
        return CredentialEntry.newBuilder().setUser(user).setMechanism(mechanism.saslName());
    }
}
