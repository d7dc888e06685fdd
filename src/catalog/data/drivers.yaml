# Driver branches, and the newest CUDA that each runs: nvidia-smi's "CUDA Version".

450: {cuda: 11.0, source: &notes CUDA release notes; uv crates/uv-torch/src/backend.rs}
460: {cuda: 11.2, source: *notes}
465: {cuda: 11.3, source: *notes}
470: {cuda: 11.4, source: *notes}
495: {cuda: 11.5, source: *notes}
510: {cuda: 11.6, source: *notes}
515: {cuda: 11.7, source: *notes}
520: {cuda: 11.8, source: *notes}
525: {cuda: 12.0, source: *notes}
530: {cuda: 12.1, source: *notes}
535: {cuda: 12.2, source: *notes}
545: {cuda: 12.3, source: *notes}
550: {cuda: 12.4, source: *notes}
555: {cuda: 12.5, source: *notes}
560: {cuda: 12.6, source: *notes}
565: {cuda: 12.7, source: reports, unconfirmed: [cuda]}
570: {cuda: 12.8, source: *notes}
575: {cuda: 12.9, source: *notes}
580: {cuda: 13.0, source: *notes}
590: {cuda: 13.1, source: *notes}
595: {cuda: 13.2, source: *notes}
610: {cuda: 13.3, source: *notes}
615: {cuda: 13.4, source: *notes}
620: {cuda: 13.5, source: *notes}
