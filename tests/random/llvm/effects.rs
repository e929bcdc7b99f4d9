//! The steps of memory accesses, calls, and operations that involve the launch or other lanes.

use wavesmith::Target;
use wavesmith::ir::{Access, Atomic, AtomicOp, Flags, Function, Op, Ordering, Query, Scope, Type, Value};
use wavesmith::isa::Generation;

use super::Writer;
use super::arithmetic::{from_bits, to_bits};
use crate::generate::commas;

pub const SLOW_SHUFFLE: &str = "define internal i32 @slow_shuffle(i32 %word, i32 %wanted) convergent nounwind {
entry:
  br label %loop
loop:
  %lane = phi i32 [0, %entry], [%next, %loop]
  %found = phi i32 [0, %entry], [%kept, %loop]
  %read = call i32 @llvm.amdgcn.readlane(i32 %word, i32 %lane)
  %is_wanted = icmp eq i32 %lane, %wanted
  %kept = select i1 %is_wanted, i32 %read, i32 %found
  %next = add i32 %lane, 1
  %goes_on = icmp ult i32 %next, 64
  br i1 %goes_on, label %loop, label %done
done:
  ret i32 %kept
}
";

impl Writer<'_> {
    /// Gives nothing for a pure operation.
    pub(super) fn effect(&self, function: &Function, value: Value) -> Option<String> {
        let (inst, args) = (&function.insts[value], function.args(value));
        let volatile = if inst.flags.contains(Flags::VOLATILE) { "volatile" } else { "" };
        let place = |offset: i32| format!("%.at = getelementptr i8, $S $a, i32 {offset}");
        // The first result comes last, and gets its name there.
        let take_apart = |part: &dyn Fn(usize) -> String| {
            let further = function.results(value).enumerate().skip(1);
            further.map(|(index, it)| format!("%v{} = {};", it.0, part(index))).collect::<String>() + &part(0)
        };
        Some(match inst.op {
            Op::Load(Access { offset, align, count: 1 }) => {
                format!("{}; load {volatile} $T, $S %.at, align {align}", place(offset))
            }
            Op::Load(Access { offset, align, count }) => {
                let parts = take_apart(&|index| format!("extractelement <{count} x $T> %.all, i32 {index}"));
                format!("{}; %.all = load {volatile} <{count} x $T>, $S %.at, align {align}; {parts}", place(offset))
            }
            Op::Store(Access { offset, align, count }) => {
                let (mut steps, mut whole) = (place(offset), self.typed(function, args[1]));
                if count > 1 {
                    let vector = format!("<{count} x {}>", self.ty(function.ty(args[1])));
                    whole = format!("{vector} undef");
                    for (index, &arg) in args[1..].iter().enumerate() {
                        steps += &format!(
                            "; %.e{index} = insertelement {whole}, {}, i32 {index}",
                            self.typed(function, arg)
                        );
                        whole = format!("{vector} %.e{index}");
                    }
                }
                format!("{steps}; store {volatile} {whole}, $S %.at, align {align}")
            }
            Op::Atomic(atomic) => self.atomic(atomic, args.get(1).map_or(inst.ty, |&operand| function.ty(operand))),
            Op::Fence(ordering, scope) => format!("fence {}", self.ordering(ordering, scope)),
            Op::Barrier if self.is_amd() => "call void @llvm.amdgcn.s.barrier()".into(),
            Op::Barrier => "call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)".into(),
            Op::Call(callee) => {
                let callee = &self.module.functions[callee];
                let (results, mut steps) = (self.results(callee), String::new());
                let pass = |(index, &arg): (usize, &Value)| {
                    if !self.is_widened(function.ty(arg), callee) {
                        return self.typed(function, arg);
                    }
                    steps += &format!("%.wide{index} = ptrtoint {} to i64; ", self.typed(function, arg));
                    format!("i64 %.wide{index}")
                };
                let call = format!("call {results} @{}({})", callee.name, commas(args.iter().enumerate().map(pass)));
                let member = |at| format!("extractvalue {results} %.all, {at}");
                match callee.results.len() {
                    0 | 1 => steps + &call,
                    _ => format!("{steps}%.all = {call}; {}", take_apart(&member)),
                }
            }
            Op::Query(query) => self.query(query),
            Op::Ballot => self.ballot("%.all", "$a") + "; bitcast i64 %.all to i64",
            Op::Shuffle => self.shuffle(inst.ty, "$b"),
            Op::FirstLane => format!(
                "{}; %.first = call i64 @llvm.cttz(i64 %.all, i1 false); %.from = trunc i64 %.first to i32; {}",
                self.ballot("%.all", "true"),
                self.shuffle(inst.ty, "%.from")
            ),
            _ => return None,
        })
    }

    fn ordering(&self, ordering: Ordering, scope: Scope) -> String {
        let scopes =
            if self.is_amd() { ["wavefront", "workgroup", "agent", ""] } else { ["block", "block", "device", ""] };
        let ordering = ["monotonic", "acquire", "release", "acq_rel", "seq_cst"][ordering as usize];
        format!("syncscope(\"{}\") {ordering}", scopes[scope as usize])
    }

    fn atomic(&self, Atomic { op, ordering, scope }: Atomic, ty: Type) -> String {
        // Before sm_70, LLVM takes only relaxed accesses.
        if !self.is_amd() && ordering != Ordering::Relaxed {
            let fence = format!("fence {}", self.ordering(Ordering::SeqCst, scope));
            let access = self.atomic(Atomic { op, ordering: Ordering::Relaxed, scope }, ty);
            let (first, last) = access.rsplit_once(';').unwrap_or(("", &access));
            return match op {
                AtomicOp::Store => format!("{fence}; {access}; {fence}"),
                _ => format!("{fence}; {first}; %.found = {last}; {fence}; bitcast $T %.found to $T"),
            };
        }
        let (order, int, align) = (self.ordering(ordering, scope), ty.as_int(), ty.bytes());
        let exchange = format!(
            "%.pair = cmpxchg $S $a, {int} %.expected, {int} %.new {order} monotonic;
             %.old = extractvalue {{{int}, i1}} %.pair, 0"
        );
        let update = |name: &str| format!("atomicrmw {name} $S $a, $T $b {order}");
        let name = format!("{op:?}").to_lowercase();
        match op {
            AtomicOp::Load => format!("load atomic $T, $S $a {order}, align {align}"),
            AtomicOp::Store => format!("store atomic {} $b, $S $a {order}, align {align}", self.ty(ty)),
            AtomicOp::CompareSwap => {
                let [expected, new] = ["$T $b", "$T $c"].map(|operand| to_bits(ty, operand));
                format!("%.expected = {expected}; %.new = {new}; {exchange}; {}", from_bits(ty, "%.old"))
            }
            // LLVM's own leave the order of zeros, signalling NaNs and, on NVIDIA's GPUs, denormals to the target.
            AtomicOp::FMin | AtomicOp::FMax | AtomicOp::FAdd if op != AtomicOp::FAdd || !self.is_amd() => {
                let combine = match op {
                    AtomicOp::FAdd => "fadd $T %.seen, $b".into(),
                    _ => format!("call $T @llvm.{}imumnum($T %.seen, $T $b)", &name[1..]),
                };
                format!(
                    "br label %.again; .again:; %.expected = load volatile {int}, $S $a;
                     %.seen = bitcast {int} %.expected to $T; %.r = {combine}; %.new = bitcast $T %.r to {int};
                     {exchange}; %.stored = extractvalue {{{int}, i1}} %.pair, 1;
                     br i1 %.stored, label %.done, label %.again; .done:; bitcast {int} %.old to $T"
                )
            }
            AtomicOp::Swap => update("xchg"),
            AtomicOp::SMin | AtomicOp::SMax => update(&name[1..]),
            AtomicOp::Inc | AtomicOp::Dec => update(&format!("u{name}_wrap")),
            _ => update(&name),
        }
    }

    fn query(&self, query: Query) -> String {
        let axis_name = |axis| ["x", "y", "z"][axis as usize];
        let register = |name: &str| format!("call i32 @llvm.nvvm.read.ptx.sreg.{name}()");
        let field = |name: &str, ty: &str, offset: usize| {
            format!(
                "%.{name}.packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr();
                 %.{name}.at = getelementptr i8, ptr addrspace(4) %.{name}.packet, i64 {offset};
                 %.{name} = load {ty}, ptr addrspace(4) %.{name}.at"
            )
        };
        match (query, self.is_amd()) {
            (Query::WaveSize, _) => format!("bitcast i32 {} to i32", self.target.wave_size()),
            (Query::LocalId(axis), true) => format!("call i32 @llvm.amdgcn.workitem.id.{}()", axis_name(axis)),
            (Query::GroupId(axis), true) => format!("call i32 @llvm.amdgcn.workgroup.id.{}()", axis_name(axis)),
            (Query::GroupSize(axis), true) => field("size", "i16", 4 + 2 * axis as usize) + "; zext i16 %.size to i32",
            (Query::GroupCount(axis), true) => format!(
                "{}; {}; %.wide = zext i16 %.size to i32; udiv i32 %.items, %.wide",
                field("size", "i16", 4 + 2 * axis as usize),
                field("items", "i32", 12 + 4 * axis as usize)
            ),
            (Query::LaneId, true) => {
                "%.low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0); call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %.low)".into()
            }
            (Query::LocalId(axis), false) => register(&format!("tid.{}", axis_name(axis))),
            (Query::GroupId(axis), false) => register(&format!("ctaid.{}", axis_name(axis))),
            (Query::GroupSize(axis), false) => register(&format!("ntid.{}", axis_name(axis))),
            (Query::GroupCount(axis), false) => register(&format!("nctaid.{}", axis_name(axis))),
            (Query::LaneId, false) => register("laneid"),
            (Query::DispatchPacket | Query::HiddenArguments, _) => panic!("{query:?} is not for every target"),
        }
    }

    fn ballot(&self, result: &str, condition: &str) -> String {
        let narrow = match (self.is_amd(), self.target.wave_size()) {
            (true, 64) => return format!("{result} = call i64 @llvm.amdgcn.ballot(i1 {condition})"),
            (true, _) => format!("amdgcn.ballot(i1 {condition})"),
            (false, _) => format!("nvvm.vote.ballot.sync(i32 -1, i1 {condition})"),
        };
        format!("%.narrow = call i32 @llvm.{narrow}; {result} = zext i32 %.narrow to i64")
    }

    /// LLVM 22 crashes on its own shuffle there.
    pub(super) fn needs_slow_shuffle(&self) -> bool {
        matches!(self.target, Target::Amd(target) if target.generation == Generation::Gfx10 && target.wave_size == 64)
    }

    /// Moves a value of any type as two words.
    fn shuffle(&self, ty: Type, lane: &str) -> String {
        let moved = |word: &str| match self.is_amd() {
            true if self.needs_slow_shuffle() => format!("call i32 @slow_shuffle(i32 {word}, i32 %.lane)"),
            true => format!("call i32 @llvm.amdgcn.wave.shuffle(i32 {word}, i32 %.lane)"),
            false => format!("call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 {word}, i32 %.lane, i32 31)"),
        };
        let [widen, narrow] = if ty.bits() == 64 { ["bitcast"; 2] } else { ["zext", "trunc"] };
        format!(
            "%.lane = and i32 {lane}, {}; %.bits = {}; %.wide = {widen} {int} %.bits to i64;
             %.words = bitcast i64 %.wide to <2 x i32>; %.w0 = extractelement <2 x i32> %.words, i32 0;
             %.w1 = extractelement <2 x i32> %.words, i32 1; %.m0 = {}; %.m1 = {};
             %.half = insertelement <2 x i32> undef, i32 %.m0, i32 0; %.both = insertelement <2 x i32> %.half, i32 %.m1, i32 1;
             %.joined = bitcast <2 x i32> %.both to i64; %.r = {narrow} i64 %.joined to {int}; {}",
            self.target.wave_size() - 1,
            to_bits(ty, "$T $a"),
            moved("%.w0"),
            moved("%.w1"),
            from_bits(ty, "%.r"),
            int = ty.as_int(),
        )
    }
}
