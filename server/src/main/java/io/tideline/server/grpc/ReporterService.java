package io.tideline.server.grpc;

import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import io.tideline.internal.Report;
import io.tideline.internal.ReportRequest;
import io.tideline.internal.ReporterGrpc;
import io.tideline.server.status.BrokerStatusReporter;
import java.util.function.Consumer;

/** The gRPC service {@code tideline.internal.Reporter}, which gives other brokers this one's status report. */
final class ReporterService extends ReporterGrpc.ReporterImplBase {
    private final BrokerStatusReporter reporter;

    ReporterService(BrokerStatusReporter reporter) {
        this.reporter = reporter;
    }

    @Override
    public void getReport(ReportRequest request, StreamObserver<Report> call) {
        Consumer<Report> answer = UnaryResponses.later(call);
        reporter.report().whenComplete((report, failure) -> {
            if (failure == null) {
                answer.accept(report);
            } else {
                call.onError(
                        Status.UNAVAILABLE.withDescription(failure.toString()).asException());
            }
        });
    }
}
