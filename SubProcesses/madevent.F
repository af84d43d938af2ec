c     What the bridge needs to see of MadEvent. It is compiled in each P folder, whose include files give the sizes.
c     MADEVENT_SERIES is 35, or 36 for all that have the vector interface.

      subroutine madbridge_share_madevent(share) bind(c)
      implicit none
      include 'share.inc'
      include 'genps.inc'
      include 'nexternal.inc'
      include 'maxamps.inc'
#if MADEVENT_SERIES == 35
      include 'maxconfigs.inc'
      integer, parameter :: vecsize_memmax = 1
#endif
      include 'cluster.inc'
      include 'run.inc'
      include 'coupl.inc'
      include 'run_config.inc'
      include '../../Source/PDF/pdf.inc'
      include '../../Source/PDF/eepdf.inc'

      logical set_cm_rap, cutsdone, cutspassed, multi_channel, init_mode, onbw(-nexternal:0)
      integer imirror, iproc, mapconfig(0:lmaxconfigs), iconfig, subdiag(maxsproc), ib(2), lastbin(maxdim)
      integer isum_hel, nb_spin_state(2), iranmr, jranmr, bin_counts(ng, maxinvar), non_zero
      integer dimensions, events, iterations, kn, cur_it, invariants, configs
      double precision cm_rap, omx_ee(2), cut_momenta(0:3, max_particles), amp2(maxamps), jamp2(0:maxflow), pol(2)
      double precision stot, beam_masses(2), pmass(nexternal), ranu(97), ranc, ran_steps(2)
      double precision tmean, trmean, tsigma, bin_squares(0:ng, maxinvar)
      character*101 hel_buff
      double precision model_scale
      common /model_scale/ model_scale
      common /to_cm_rap/ set_cm_rap, cm_rap
      common /to_cutsdone/ cutsdone, cutspassed
      common /to_matrix/ isum_hel, multi_channel
      common /to_determine_zero_hel/ init_mode
      common /to_bwevents/ onbw
      common /to_mirror/ imirror, iproc
      common /to_mconfigs/ mapconfig, iconfig
      common /to_sub_diag/ subdiag, ib
      common /to_lastbin/ lastbin
      common /nb_hel_state/ nb_spin_state
      common /to_ee_omx1/ omx_ee
      common /momenta_pp/ cut_momenta
      common /to_amps/ amp2, jamp2
      common /to_helicity/ hel_buff
      common /to_polarization/ pol
      common /to_stot/ stot, beam_masses
      common /to_mass/ pmass
      common /raset1/ ranu, ranc, ran_steps
      common /raset2/ iranmr, jranmr
      common /to_grid2/ bin_squares, bin_counts, non_zero
      common /sample_common/ tmean, trmean, tsigma, dimensions, events, iterations, kn, cur_it, invariants, configs
      integer minvar(maxdim, lmaxconfigs), ituple, nzoom, scratch_unit, stored(2)
      double precision grid(2, ng, 0:maxinvar), spole(maxinvar), swidth(maxinvar), bwjac, tx(3, maxinvar)
      double precision weights(maxevents + 2), bias_weight
      logical impact_xsec
      common /data_grid/ grid
      common /to_invar/ minvar
      common /to_random/ ituple
      common /to_brietwigner/ spole, swidth, bwjac
      common /to_xpoints/ tx, nzoom
      common /to_unwgt/ weights, scratch_unit, stored
      common /bias/ bias_weight, impact_xsec
      integer, save :: tries = maxtries, incoming = nincoming, slots = vecsize_memmax, bins = ng
      integer, save :: text_lengths(2) = [s_bufflen, clus_bufflen]
      double precision, save :: grid_ends(2) = [xgmin, xgmax]

      call share('XBK'//char(0), loc(xbk), sizeof(xbk))
      call share('Q2FACT'//char(0), loc(q2fact), sizeof(q2fact))
      call share('SCALE'//char(0), loc(scale), sizeof(scale))
      call share('MODEL_SCALE'//char(0), loc(model_scale), sizeof(model_scale))
      call share('CM_RAP'//char(0), loc(cm_rap), sizeof(cm_rap))
      call share('G'//char(0), loc(g), sizeof(g))
      call share('MU_R'//char(0), loc(mu_r), sizeof(mu_r))
      call share('IMIRROR'//char(0), loc(imirror), sizeof(imirror))
      call share('IPROC'//char(0), loc(iproc), sizeof(iproc))
      call share('ICONFIG'//char(0), loc(iconfig), sizeof(iconfig))
      call share('SUBDIAG'//char(0), loc(subdiag), sizeof(subdiag))
      call share('IB'//char(0), loc(ib), sizeof(ib))
      call share('LASTBIN'//char(0), loc(lastbin), sizeof(lastbin))
      call share('ONBW'//char(0), loc(onbw), sizeof(onbw))
      call share('ISBW'//char(0), loc(isbw), sizeof(isbw))
      call share('ICLUSTER'//char(0), loc(icluster), sizeof(icluster))
      call share('IGRAPHS(1)'//char(0), loc(igraphs(1)), sizeof(igraphs(1)))
      call share('PT2IJCL'//char(0), loc(pt2ijcl), sizeof(pt2ijcl))
      call share('PTCLUS'//char(0), loc(ptclus), sizeof(ptclus))
      call share('OMX_EE'//char(0), loc(omx_ee), sizeof(omx_ee))
      call share('CUT_MOMENTA'//char(0), loc(cut_momenta), sizeof(cut_momenta))
      call share('N_QCD'//char(0), loc(n_qcd), sizeof(n_qcd))
      call share('N_ALPSEM'//char(0), loc(n_alpsem), sizeof(n_alpsem))
      call share('N_PDFRW'//char(0), loc(n_pdfrw), sizeof(n_pdfrw))
      call share('I_PDGPDF'//char(0), loc(i_pdgpdf), sizeof(i_pdgpdf))
      call share('S_SCALE'//char(0), loc(s_scale), sizeof(s_scale))
      call share('S_QALPS'//char(0), loc(s_qalps), sizeof(s_qalps))
      call share('S_XPDF'//char(0), loc(s_xpdf), sizeof(s_xpdf))
      call share('S_QPDF'//char(0), loc(s_qpdf), sizeof(s_qpdf))
      call share('S_RWFACT'//char(0), loc(s_rwfact), sizeof(s_rwfact))
      call share('HEL_PICKED'//char(0), loc(hel_picked), sizeof(hel_picked))
      call share('HEL_JACOBIAN'//char(0), loc(hel_jacobian), sizeof(hel_jacobian))
      call share('EE_PICKED'//char(0), loc(ee_picked), sizeof(ee_picked))
      call share('EE_JACOBIAN'//char(0), loc(ee_jacobian), sizeof(ee_jacobian))
      call share('CUTSDONE'//char(0), loc(cutsdone), sizeof(cutsdone))
      call share('CUTSPASSED'//char(0), loc(cutspassed), sizeof(cutspassed))
      call share('NB_PASS_CUTS'//char(0), loc(nb_pass_cuts), sizeof(nb_pass_cuts))
      call share('MAPCONFIG'//char(0), loc(mapconfig), sizeof(mapconfig))
      call share('JAMP2'//char(0), loc(jamp2), sizeof(jamp2))
      call share('AMP2'//char(0), loc(amp2), sizeof(amp2))
      call share('HEL_BUFF'//char(0), loc(hel_buff), sizeof(hel_buff))
      call share('POL'//char(0), loc(pol), sizeof(pol))
      call share('NB_SPIN_STATE'//char(0), loc(nb_spin_state), sizeof(nb_spin_state))
      call share('ISUM_HEL'//char(0), loc(isum_hel), sizeof(isum_hel))
      call share('MULTI_CHANNEL'//char(0), loc(multi_channel), sizeof(multi_channel))
      call share('INIT_MODE'//char(0), loc(init_mode), sizeof(init_mode))
      call share('SDE_STRAT'//char(0), loc(sde_strat), sizeof(sde_strat))
      call share('TMIN_FOR_CHANNEL'//char(0), loc(tmin_for_channel), sizeof(tmin_for_channel))
      call share('SMALL_WIDTH_TREATMENT'//char(0), loc(small_width_treatment), sizeof(small_width_treatment))
      call share('STOT'//char(0), loc(stot), sizeof(stot))
      call share('PMASS'//char(0), loc(pmass), sizeof(pmass))
      call share('EE_COMPONENTS'//char(0), loc(ee_components), sizeof(ee_components))
      call share('PDLABEL'//char(0), loc(pdlabel), sizeof(pdlabel))
      call share('EVENTS'//char(0), loc(events), sizeof(events))
      call share('KN'//char(0), loc(kn), sizeof(kn))
      call share('CUR_IT'//char(0), loc(cur_it), sizeof(cur_it))
      call share('CONFIGS'//char(0), loc(configs), sizeof(configs))
      call share('NON_ZERO'//char(0), loc(non_zero), sizeof(non_zero))
      call share('TRMEAN'//char(0), loc(trmean), sizeof(trmean))
      call share('RANU'//char(0), loc(ranu), sizeof(ranu))
      call share('RANC'//char(0), loc(ranc), sizeof(ranc))
      call share('IRANMR'//char(0), loc(iranmr), sizeof(iranmr))
      call share('JRANMR'//char(0), loc(jranmr), sizeof(jranmr))
      call share('GRID'//char(0), loc(grid), sizeof(grid))
      call share('MINVAR'//char(0), loc(minvar), sizeof(minvar))
      call share('ITUPLE'//char(0), loc(ituple), sizeof(ituple))
      call share('SPOLE'//char(0), loc(spole), sizeof(spole))
      call share('SWIDTH'//char(0), loc(swidth), sizeof(swidth))
      call share('NZOOM'//char(0), loc(nzoom), sizeof(nzoom))
      call share('BINS'//char(0), loc(bins), sizeof(bins))
      call share('GRID_ENDS'//char(0), loc(grid_ends), sizeof(grid_ends))
      call share('SCRATCH_UNIT'//char(0), loc(scratch_unit), sizeof(scratch_unit))
      call share('BIAS_WEIGHT'//char(0), loc(bias_weight), sizeof(bias_weight))
      call share('IMPACT_XSEC'//char(0), loc(impact_xsec), sizeof(impact_xsec))
      call share('TEXT_LENGTHS'//char(0), loc(text_lengths), sizeof(text_lengths))
      call share('USE_SYST'//char(0), loc(use_syst), sizeof(use_syst))
      call share('LPP'//char(0), loc(lpp), sizeof(lpp))
      call share('SLOTS'//char(0), loc(slots), sizeof(slots))
      call share('NW'//char(0), loc(stored(1)), sizeof(stored(1)))
      call share('TRIES'//char(0), loc(tries), sizeof(tries))
      call share('INCOMING'//char(0), loc(incoming), sizeof(incoming))
      end

c     Whether the grids for subprocesses and helicities have stopped learning from each event.
      function madbridge_grids_are_settled(grouped) bind(c)
      use, intrinsic :: iso_c_binding, only: c_bool
      use DiscreteSampler, only: DS_get_dim_status
      implicit none
      logical(c_bool) madbridge_grids_are_settled
      logical(c_bool), value :: grouped
      logical mc_grouped_subproc, multi_channel
      integer isum_hel
      common /to_mc_grouped_subproc/ mc_grouped_subproc
      common /to_matrix/ isum_hel, multi_channel

      madbridge_grids_are_settled = .false.
      if (grouped .and. mc_grouped_subproc) then
         if (DS_get_dim_status('grouped_processes') .lt. 1) return
      endif
      if (isum_hel .ne. 0) then
         if (DS_get_dim_status('Helicity') .lt. 1) return
      endif
      madbridge_grids_are_settled = .true.
      end

c     Closes a file that MadEvent has opened, and gives its name.
      subroutine madbridge_close_unit(unit, name, length) bind(c)
      use, intrinsic :: iso_c_binding, only: c_char, c_int
      implicit none
      integer(c_int), value :: unit, length
      character(kind=c_char), intent(out) :: name(length)
      character(len=length) text

      inquire(unit=unit, name=text)
      close(unit)
      name = transfer(trim(text)//repeat(char(0), length), name, length)
      end

      subroutine madbridge_flush_log() bind(c)
      use, intrinsic :: iso_fortran_env, only: output_unit
      implicit none
      flush(output_unit)
      end
