((call method: (identifier) @_m arguments: (argument_list . (string . (string_content) @module .))) @import
 (#eq? @_m "require"))
((call method: (identifier) @relative arguments: (argument_list . (string . (string_content) @module .))) @import
 (#eq? @relative "require_relative"))

(class name: (_) @name body: (_)? @body) @class @reopens @qualified
(module name: (_) @name @qualified body: (_)? @body) @class @reopens @mixin
(superclass (_) @base)
((call !receiver method: (identifier) @_m arguments: (argument_list [(constant) (scope_resolution)] @base))
 (#any-of? @_m "include" "extend" "prepend"))
(method name: (_) @name body: (_)? @body) @function
(singleton_method name: (_) @name body: (_)? @body) @function
((call !receiver method: (identifier) @_m arguments: (argument_list (simple_symbol) @name @field))
 (#any-of? @_m "attr_reader" "attr_accessor"))
((call method: (identifier) @name arguments: (argument_list . (_) @title) block: (_) @body) @test
 (#any-of? @name "describe" "context" "it" "specify" "test" "feature" "scenario"))
((body_statement (identifier) @section) (#any-of? @section "public" "protected" "private"))

(method_parameters [(identifier) @name (_ name: (_) @name)] @parameter)
(block_parameters [(identifier) @name (_ name: (_) @name)] @parameter)
(lambda_parameters (identifier) @parameter)
(assignment left: (constant) @name right: (_) @value) @variable
(assignment left: (identifier) @name right: (_) @value) @local
(operator_assignment left: (identifier) @name right: (_) @value) @local
(assignment left: (instance_variable) @name right: (_) @value) @attribute
(operator_assignment left: (instance_variable) @name right: (_) @value) @attribute
(left_assignment_list (identifier) @local)
(destructured_parameter (identifier) @local)
(exception_variable (identifier) @local)

[(block) (do_block) (lambda)] @closure

(call method: (_) @callee arguments: (_)? @arguments) @call
; A bare name is a call unless it is a local variable.
((body_statement (identifier) @call) (#not-any-of? @call "public" "protected" "private" "module_function"))
[(body_statement (super) @call) (assignment right: (super) @call) (then (super) @call)]
(call receiver: (identifier) @call)
(assignment right: (identifier) @call)
(argument_list (identifier) @call)
(_ condition: (identifier) @call)
[(then (identifier) @call) (else (identifier) @call) (block_body (identifier) @call) (binary (identifier) @call)
 (interpolation (identifier) @call) (if_modifier body: (identifier) @call) (unless_modifier body: (identifier) @call)]
(method body: (body_statement (call) @return .))

(comment) @comment

[(if) (elsif) (unless) (while) (until) (for) (when) (rescue) (conditional) (if_modifier) (unless_modifier)
 (while_modifier) (until_modifier)] @branch
(binary operator: ["&&" "||" "and" "or"] @branch)

[(identifier) (constant) (instance_variable) (self)] @reference
[(assignment left: (instance_variable) @written) (operator_assignment left: (instance_variable) @written)]
((call !receiver method: (identifier) @_m arguments: (argument_list . [(constant) @raised (scope_resolution) @raised (call method: (_) @raised)]))
 (#any-of? @_m "raise" "fail"))
(exceptions (_) @caught)
; Methods that are named by a symbol: callbacks, their conditions, and reflection.
((call method: (identifier) @_m arguments: (argument_list (simple_symbol) @words))
 (#match? @_m "^((skip_|prepend_)?(before|after|around)_\\w+|validate|helper_method|alias_method|method|send|public_send|try)$"))
((pair key: (hash_key_symbol) @_k value: (simple_symbol) @words) (#any-of? @_k "if" "unless" "with"))
