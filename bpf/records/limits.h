/* The sizes of the shared records, and the name of an instruction. */
#ifndef APA_BPF_RECORDS_LIMITS_H
#define APA_BPF_RECORDS_LIMITS_H

#include <linux/types.h>

#define MAX_OBJECTS 4096  /* ELF files in one job */
#define MAX_MAPPINGS 1023 /* executable mappings in one rank */
#define MAX_CHUNKS 32768  /* unwind chunks in one job */
#define CHUNK_ROWS 336    /* fills the kernel's largest BPF allocation, 4 KiB */
#define MAX_FRAMES 128
#define MAX_CALLS 256
#define MAX_WORLDS 64
#define MAX_COUNTERS 8
#define INBOX_SIZE 64
#define MAX_REQUESTS 64
#define RECENT_HITS 64
#define PAST_MOMENTS 128
#define STEP_PEERS 32
#define PAST_DEEDS 32
#define MAX_DIMENSIONS 6
#define REGISTER_ARGUMENTS 6

/* An instruction, the same in every process: its object above, its file offset below. */
typedef __u64 code_t;
#define CODE(object, offset) ((code_t)(object) << 32 | (__u32)(offset))
#define CODE_OBJECT(code) ((__u32)((code) >> 32))
#define CODE_OFFSET(code) ((__u32)(code))

#endif
